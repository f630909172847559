"""Reading with a model of the TESTR family."""
