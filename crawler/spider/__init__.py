"""Who asks which host when? The crawl loop, which joins the other folders."""
