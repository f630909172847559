"""From pictures to results, without torch."""
