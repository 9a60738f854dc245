"""Every code, declared once with its properties and its explanation."""
