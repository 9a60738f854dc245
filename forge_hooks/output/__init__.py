"""Turning a report into text. A format is a module here with `render(report) -> str`."""

FORMATS = ("text", "json", "sarif", "github", "gitlab")
