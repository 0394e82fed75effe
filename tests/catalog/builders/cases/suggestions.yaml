instagram-tags:
  shared: [instagram]
  expected:
  - {split: train, id: 0, group: account-1, caption: Fresh pizza, suggested_hashtags: [pizza]}
  - {split: train, id: 1, group: account-1, caption: Lunch at the gym, suggested_hashtags: [pizza, gym]}
  - {split: test, id: 4, group: account-2, caption: Heavy squats with, suggested_hashtags: [gym]}
  - {split: train, id: 5, group: account-3, caption: Cheese slices, suggested_hashtags: [pizza]}

# Image 2 repeats image 1, 3 is an error page, 4 is missing, and 5 has only a reach tag. The images are plain PBM.
twitter-photo-tags:
  options: {test_size: 1, validation_size: 0}
  files: &tweets
    tweets/data/twitter2015/train.txt: "IMGID:1\n#Cat\tO\n#tbt\tO\n\nIMGID:2\n#dog\tO\n\nIMGID:3\n#sea\tO\n\nIMGID:4\n#sky\tO\n\nIMGID:5\n#tbt\tO"
    tweets/data/twitter2017/test.txt: "IMGID:17_6\nGo\tO\n#\tO\nBears\tB-ORG"
    images/twitter2015_images/1.jpg: P1 1 1 0
    images/twitter2015_images/2.jpg: P1 1 1 0
    images/twitter2015_images/3.jpg: <html></html>
    images/twitter2015_images/5.jpg: P1 2 1 0 0
    images/twitter2017_images/17_6.jpg: P1 1 1 1
  expected:
  - {split: test, id: '1', image: images/twitter2015_images/1.jpg, suggested_hashtags: [cat]}
  - {split: train, id: '17_6', image: images/twitter2017_images/17_6.jpg, suggested_hashtags: [bears]}

twitter-weak-tags:
  options: {test_size: 1, validation_size: 0}
  files: *tweets
  expected:
  - {split: train, id: '17_6', image: images/twitter2017_images/17_6.jpg, caption: 'Go #Bears', match: [bears]}

instagram-weak-tags:
  shared: [instagram]
  options: {max_hashtags: 1}
  columns: [id, match]
  expected:
  - {id: 0, match: [pizza]}
  - {id: 2, match: [gym]}
  - {id: 5, match: [pizza]}
