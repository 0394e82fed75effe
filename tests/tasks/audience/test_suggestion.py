import pytest
from PIL import Image, ImageDraw

import harness
from harness.evaluation.folds import fit_method
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.tasks.audience.suggestion import count_hashtag_accounts, select_candidates
from harness.tasks.base import Example

FREQUENCIES = {"fashion": 50, "kenya": 40, "garfield": 30, "dog": 20, "cat": 3, "coffee": 3, "बिल्ली": 3}


@pytest.fixture(scope="module")
def suggester():
    return harness.load("suggestions-embedding").method


def test_select_candidates_counts_accounts_not_posts():
    posts = [("ann", ["private", "cat"])] * 9 + [("bo", ["cat", "dog"]), ("cy", ["cat", "dog"])]
    assert select_candidates(count_hashtag_accounts(posts)) == {"cat": 3}


def test_frequent_suggester_ranks_by_account_count(tmp_path):
    examples = [
        Example(str(index), Post("Hi"), {"suggested_hashtags": hashtags}, str(index), "test")
        for index, hashtags in enumerate([["cat", "pets"]] * 3 + [["pets", "dog"]])
    ]
    method, _ = fit_method(harness.load("suggestions-frequent"), examples, [], tmp_path)
    assert method.predict([Post("Hello")]) == [{"suggested_hashtags": ["pets", "cat"]}]


def test_no_candidates_give_no_suggestions():
    assert harness.load("suggestions-frequent").predict(["Hello"])[0]["suggested_hashtags"] == []


@pytest.mark.backbone
def test_image_gets_only_supported_generic_hashtags(suggester, cat_path):
    [hashtags] = suggester.suggest_hashtags([Post(image=ImageInput(cat_path))], FREQUENCIES)
    assert set(hashtags) == {"cat", "बिल्ली"}


@pytest.mark.backbone
def test_image_without_related_candidate_gets_no_suggestion(suggester, cat_path):
    assert suggester.suggest_hashtags([Post(image=ImageInput(cat_path))], {"nba": 50, "skyline": 9}) == [[]]


@pytest.mark.backbone
def test_organization_is_suggested_if_image_shows_it(suggester):
    image = Image.new("RGB", (224, 224), "white")
    ImageDraw.Draw(image).text((112, 112), "NETFLIX", "red", anchor="mm", font_size=48)
    frequencies = {"nba": 50, "kenya": 40, "netflix": 3}
    assert suggester.suggest_hashtags([Post(image=ImageInput(image))], frequencies) == [["netflix"]]


@pytest.mark.backbone
def test_name_is_suggested_only_if_caption_has_it(suggester):
    posts = [Post("On safari in Tanzania"), Post("On safari in Kenya!")]
    suggestions = suggester.suggest_hashtags(posts, FREQUENCIES)
    assert ["kenya" in hashtags for hashtags in suggestions] == [False, True]
