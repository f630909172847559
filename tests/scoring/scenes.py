"""Words and images for the scoring tests."""

from hypothesis import strategies as st

from textspot.data.dataset import Label, LabelledImage
from textspot.scoring import Options, evaluate


def word(text, left=0, width=100, top=0, ignore=False, score=None, height=10):
    right, bottom = left + width, top + height
    return Label(((left, top), (right, top), (right, bottom), (left, bottom)), text, ignore, score)


def images(*words_by_image):
    return [LabelledImage(f"{index}.jpg", tuple(words)) for index, words in enumerate(words_by_image)]


def judged(labels, predictions, protocol, **options):
    """The evaluation of one image."""
    return evaluate(images(labels), images(predictions), protocol, Options(**options))


# Crowded, so that words compete for labels.
crowds = st.lists(
    st.builds(
        word,
        st.sampled_from(["abc", "abd", "ABC!", "24h", "..."]),
        st.integers(0, 60),
        st.integers(40, 100),
        st.integers(0, 3),
        st.sampled_from([False] * 7 + [True]),
        st.sampled_from([0.05, 0.3, 0.5, 0.7, 0.9]),
    ),
    max_size=7,
)
