"""General-purpose widgets and the theme. Nothing here depends on studies or designs."""
