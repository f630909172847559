"""The studies of the Swin-TESTR paper, as tools for any datasets and any family. They need the [study] extra."""
