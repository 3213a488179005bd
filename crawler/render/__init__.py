"""What does a page show once its scripts have run? The browser, and which pages are worth it."""
