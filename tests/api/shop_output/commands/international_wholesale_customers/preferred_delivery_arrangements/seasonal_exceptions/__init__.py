"""International wholesale customer preferred delivery arrangement seasonal exceptions."""
