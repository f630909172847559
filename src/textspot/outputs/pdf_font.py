"""The font of a PDF's hidden text. It is never seen, so one glyph of one width stands for any character."""

from textspot.core.drawing import FONT_FILE
from textspot.outputs.pdf_file import PdfFile

WIDTH, DESCENT = 0.5, 0.2  # in font sizes
_NAME = "/TextspotHidden"
_MOST_IN_A_BLOCK = 100  # a limit of the CMap format


def utf16(text: str) -> str:
    return text.encode("utf-16-be", "replace").hex()


class HiddenFont:
    def __init__(self, file: PdfFile) -> None:
        self._file, self.reference = file, file.reserve()
        self._codes = {" ": 1}

    def string(self, text: str) -> str:
        """The text as a PDF string in this font."""
        codes = (self._codes.setdefault(character, len(self._codes) + 1) for character in text)
        return "<" + "".join(f"{code:04x}" for code in codes) + ">"

    def finish(self) -> None:
        add, program = self._file.add, FONT_FILE.read_bytes()
        width, low, high = (round(1000 * share) for share in (WIDTH, -DESCENT, 1 - DESCENT))
        descriptor = add(
            f"/Type /FontDescriptor /FontName {_NAME} /Flags 5 /FontBBox [0 {low} {width} {high}] /ItalicAngle 0 "
            f"/Ascent {high} /Descent {low} /CapHeight {high} /StemV 80 "
            f"/FontFile2 {add(f'/Length1 {len(program)}', program)}"
        )
        glyphs = add(
            f"/Type /Font /Subtype /CIDFontType2 /BaseFont {_NAME} /FontDescriptor {descriptor} /DW {width} "
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> "
            f"/CIDToGIDMap {add('', bytes(2 * len(self._codes) + 2))}"
        )
        add(
            f"/Type /Font /Subtype /Type0 /BaseFont {_NAME} /Encoding /Identity-H /DescendantFonts [{glyphs}] "
            f"/ToUnicode {add('', self._meanings())}",
            reference=self.reference,
        )

    def _meanings(self) -> bytes:
        pairs = [f"<{code:04x}> <{utf16(character)}>\n" for character, code in self._codes.items()]
        blocks = (pairs[start : start + _MOST_IN_A_BLOCK] for start in range(0, len(pairs), _MOST_IN_A_BLOCK))
        return (
            "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n"
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def\n"
            "/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n"
            "1 begincodespacerange\n<0000> <ffff>\nendcodespacerange\n"
            + "".join(f"{len(block)} beginbfchar\n{''.join(block)}endbfchar\n" for block in blocks)
            + "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n"
        ).encode()
