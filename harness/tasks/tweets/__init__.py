"""The tweets task: abuse and sentiment in a post's text, images and comments."""

METHODS = {
    "tweet-classifier": "harness.tasks.tweets.classifier:TweetClassifier",
    "language-identifier": "harness.tasks.tweets.language_identifier:LanguageIdentifier",
    "tweet-ngrams": "harness.tasks.tweets.baselines:NgramBaseline",
    "tweet-majority": "harness.tasks.tweets.baselines:MajorityBaseline",
    "hub-text-classifier": "harness.tasks.tweets.hub_classifier:HubTextClassifier",
    "hub-image-classifier": "harness.tasks.tweets.hub_classifier:HubImageClassifier",
    "zero-shot-nli": "harness.tasks.tweets.zero_shot:ZeroShotClassifier",
    "zero-shot-image": "harness.tasks.tweets.zero_shot_image:ZeroShotImageClassifier",
    "endpoint": "harness.tasks.tweets.endpoint:EndpointClassifier",
    "word-list": "harness.tasks.tweets.word_list:WordListBaseline",
    "ocr": "harness.tasks.tweets.ocr:OcrMethod",
    "tweet-pipeline": "harness.tasks.tweets.pipeline:TweetPipeline",
    "meme-fusion": "harness.tasks.tweets.meme_fusion:MemeFusion",
    "post-fusion": "harness.tasks.tweets.post_fusion:PostFusion",
}
