"""The logo task: detection of trained brands, and of few-shot brands from a gallery."""

METHODS = {
    "logo-detector": "harness.tasks.logos.detector:LogoDetector",
    "logo-brands": "harness.tasks.logos.extension:BrandExtension",
    "hub-detector": "harness.tasks.hub_detector:HubDetector",
    "yolo": "harness.tasks.logos.yolo:YoloDetector",
}
