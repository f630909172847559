"""The HTTP interface. It needs the [serve] extra."""
