"""The `textspot` command. Each command imports its heavy parts when it runs."""
