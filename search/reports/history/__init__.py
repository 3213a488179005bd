"""What has changed since the run before the latest?"""
