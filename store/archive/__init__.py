"""Which payloads did an archive hold before, and under which URLs?"""
