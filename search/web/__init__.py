"""The web frontend: pages, the JSON API and the checks that guard them."""
