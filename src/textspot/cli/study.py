"""`textspot study`."""

import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import ModelOption, needing_extra, open_spotter
from textspot.core.cores import Device
from textspot.core.errors import LabelError
from textspot.core.files import replacing
from textspot.outputs.table import Table

logger = logging.getLogger(__name__)

study = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Find out which data is worth training on.")
Datasets = Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Labelled pictures, in any known format.")]
Network = Annotated[str, typer.Option("--features", metavar="NAME", help="A pretrained network of timm's.")]
Weights = Annotated[Path | None, typer.Option(metavar="FILE", help="Its weights, in place of the model hub's.")]
Output = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_NETWORK = "resnet18.a1_in1k"


@study.command()
def run(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml")],
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default runs/NAME. Reuse it to resume.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the data that it needs, and its cost.")] = False,
    device: Annotated[Device | None, typer.Option(help="By default, a CUDA GPU if there is one.")] = None,
) -> None:
    """Train each curriculum, and score it on every target."""
    with needing_extra("study"):
        from textspot.studies import cost, report
        from textspot.studies.plan import read_study
        from textspot.studies.results import run_study

    plan, folder = read_study(file), output or Path("runs", file.stem)
    if dry_run:
        print(*cost.dry_run(plan, folder), sep="\n\n")
        return
    results = run_study(plan, folder, device)
    _save_json(folder / "results.json", results)
    report.write_report(folder / "report.html", results)
    print("End-to-end F", report.table(results).as_text(), report.key_of(results), sep="\n")
    print(f"Wrote results.json and report.html to {folder}")


@study.command()
def distance(
    datasets: Datasets,
    results: Annotated[Path | None, typer.Option(metavar="FILE", help="A study's results.json to correlate.")] = None,
    images: Annotated[int, typer.Option(min=4, help="At most this many from each dataset.")] = 1000,
    network: Network = _NETWORK,
    weights: Weights = None,
    as_json: AsJson = False,
) -> None:
    """Give FID, SSIM and FSIM for each pair, and rank the others as sources for the last dataset."""
    with needing_extra("study"):
        from textspot.data.label_file import LabelFile
        from textspot.data.sources import open_dataset
        from textspot.studies.distance import MEASURES, correlations, distances, ranking
        from textspot.studies.features import Features

    if len(datasets) < 2:
        raise typer.BadParameter("give two datasets or more")
    names = [f"{path}{'/.' * datasets[:index].count(path)}" for index, path in enumerate(datasets)]  # each its own
    found = distances(dict(zip(names, map(open_dataset, datasets), strict=True)), Features(network, weights), images)
    found["ranking"] = ranking(found["pairs"], names[-1])
    if len(datasets) == 2:
        found = {key: found["pairs"][0][key] for key in MEASURES} | found
    if results:
        with (file := LabelFile(results)).expecting("a study's results.json"):
            try:
                found["correlation"] = correlations(found["pairs"], file.json())
            except (KeyError, TypeError) as error:
                raise ValueError("this is something else") from error
    if as_json:
        print(json.dumps(found))
        return

    def figures(row: dict[str, float]) -> list[str]:
        return [f"{row['fid']:.1f}", f"{100 * row['ssim']:.1f}", f"{100 * row['fsim']:.1f}"]

    header = ["FID", "SSIM ×100", "FSIM ×100"]
    floors = [[name, str(floor["images"]), f"{floor['fid']:.1f}"] for name, floor in found["floors"].items()]
    tables = [
        Table(["From", "To", *header], [[pair["a"], pair["b"], *figures(pair)] for pair in found["pairs"]], 2),
        Table(["Half against half", "Images in each", "FID"], floors),
    ]
    if test := found.get("correlation"):
        rows = [[key.upper(), f"{test[key]['rho']:+.2f}", f"{test[key]['p']:.3f}"] for key in MEASURES]
        tables.append(Table([f"Against {test['scores']} end-to-end scores", "Spearman", "p"], rows))
    tables.append(Table([f"Nearest to {names[-1]}", *header], [[r["source"], *figures(r)] for r in found["ranking"]]))
    print(f"{found['images']} images from each, as features of {network}", *map(Table.as_text, tables), sep="\n\n")


@study.command()
def embed(
    output: Output,
    datasets: Annotated[list[Path] | None, typer.Argument(metavar="DATASET...", help="Labelled pictures.")] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a model's feature maps for this.")] = None,
    model: ModelOption = None,
    images: Annotated[int, typer.Option(min=1, max=10_000, help="At most this many from each dataset.")] = 200,
    network: Network = _NETWORK,
    weights: Weights = None,
) -> None:
    """Plot pictures by dataset and words by shape, with t-SNE and UMAP; or a backbone's feature maps."""
    with needing_extra("study"):
        from textspot.core.image import load_image
        from textspot.core.model_folder import SHIPPED, read_model
        from textspot.data.sources import open_dataset
        from textspot.studies import embedding
        from textspot.studies.feature_maps import draw_feature_maps
        from textspot.studies.features import Features

    if not datasets and not image:
        raise typer.BadParameter("give datasets, or --image")
    if image:
        with replacing(output / "feature-maps.png") as draft:
            draw_feature_maps(read_model(model or SHIPPED), load_image(image)).save(draft)
    if datasets:
        maps = embedding.embed({str(path): open_dataset(path) for path in datasets}, Features(network, weights), images)
        places = {
            title: {"groups": m.groups} | {k: v.tolist() for k, v in m.places.items()} for title, m in maps.items()
        }
        _save_json(output / "maps.json", places)
        embedding.plot(maps).savefig(output / "maps.png", dpi=90)
    print(f"Wrote the pictures to {output}")


@study.command()
def layout(
    train: Annotated[Path, typer.Argument(help="A dataset folder with FUNSD's annotations/, to learn from.")],
    test: Annotated[Path, typer.Argument(help="Another, to score on.")],
    predictions: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Another OCR's. Repeatable.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save words for LayoutLMv3 and LayoutParser.")
    ] = None,
    model: ModelOption = None,
    as_json: AsJson = False,
) -> None:
    """Score one layout model on the true words, on ours, on Tesseract's and on any others."""
    with needing_extra("study"):
        from textspot.data.dataset import read_dataset
        from textspot.scoring.predictions import predict
        from textspot.studies import layout as forms
        from textspot.studies.features import over_pictures
        from textspot.studies.layout_model import LayoutModel
        from textspot.studies.tesseract import tesseract_words

    taught, dataset = forms.read_forms(read_dataset(train)), read_dataset(test)
    true_pages, truth = forms.read_forms(dataset)
    readings = {"textspot": list(predict(dataset, open_spotter(model, None, None).read_many))}
    if shutil.which("tesseract"):
        read = over_pictures(
            lambda image, pixels: replace(image, words=tesseract_words(pixels)), dataset, dataset.images
        )
        readings["tesseract"] = list(read)
    else:
        logger.warning("Tesseract is left out: it is not installed.")
    readings |= {str(path): list(read_dataset(path).images) for path in predictions or ()}
    sources = {"true words": true_pages} | {n: forms.pages_from(r, dataset, true_pages) for n, r in readings.items()}
    try:
        scores = forms.compare(LayoutModel(*taught), sources, truth)
    except ValueError as error:
        raise LabelError(f"{train}: too few regions to learn from ({error}).") from error
    if export:
        forms.export_words(sources, dataset, export)
    rows = [[name, *(s[key] for key in ("ap", "ap50", "ap75")), *s["classes"].values()] for name, s in scores.items()]
    header = ["Words from", "AP", "AP50", "AP75", *scores["true words"]["classes"]]
    table = Table(header, [[name, *(f"{100 * value:.1f}" for value in values)] for name, *values in rows])
    print(json.dumps(scores) if as_json else table.as_text())


def _save_json(path: Path, content: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1))
