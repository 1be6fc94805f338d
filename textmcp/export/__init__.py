"""A journal in other forms: HTML, Markdown, pictures and asciicast."""
