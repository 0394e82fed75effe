"""Image captioning methods, which the profile, tweet and audience models use as parts."""

METHODS = {
    "hub-captioner": "harness.tasks.captioning.hub:HubCaptioner",
    "caption-reranker": "harness.tasks.captioning.reranker:CaptionReranker",
    "grounded-captioner": "harness.tasks.captioning.grounded:GroundedCaptioner",
    "lstm-captioner": "harness.tasks.captioning.lstm:LstmCaptioner",
    "most-frequent-caption": "harness.tasks.captioning.baseline:MostFrequentCaption",
}
