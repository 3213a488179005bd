"""What has the user asked for? The config file, seed files and remembered settings."""
