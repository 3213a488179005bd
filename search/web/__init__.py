"""What does a browser get? The pages, the JSON API and the checks that guard them."""
