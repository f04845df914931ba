"""International wholesale customer preferred delivery arrangements."""
