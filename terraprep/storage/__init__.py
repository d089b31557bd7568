"""Where bytes come from: folders, URLs and tar archives. Nothing here knows what they mean."""
