hashtag-fit:
  shared: [mvsa]
  files: &labels
    card/labels.csv: "post,hashtag,label\n1,tea,match\n2,running,match\n2,love,mismatch"
  expected:
  - {split: train, id: '1', image: mvsa/data/data/1.jpg, caption: 'Rain & tea #Tea', match: [tea], mismatch: []}
  - {split: train, id: '2', image: mvsa/data/data/2.jpg, caption: 'Morning run #running #love', match: [running], mismatch: [love]}
  - {split: test, id: '3', image: mvsa/data/data/3.jpg, caption: Sunset, match: [], mismatch: []}

hashtag-swap:
  shared: [mvsa]
  files: *labels
  expected:
  - {split: train, id: '1', image: mvsa/data/data/1.jpg, caption: 'Rain & tea #Tea', match: [tea], mismatch: []}
  - {split: train, id: 1-tea, image: mvsa/data/data/1.jpg, caption: 'Rain & tea #running', match: [], mismatch: [running], group: '1'}
  - {split: train, id: '2', image: mvsa/data/data/2.jpg, caption: 'Morning run #running #love', match: [running], mismatch: []}
  - {split: train, id: 2-running, image: mvsa/data/data/2.jpg, caption: 'Morning run #Tea #love', match: [], mismatch: [tea], group: '2'}

hashtag-captions:
  shared: [mvsa]
  files: *labels
  columns: [id, image, slices]
  expected:
  - {id: '1', slices: [short caption]}
  - {id: 1-tea, slices: [short caption]}
  - {id: '2', slices: [short caption]}
  - {id: 2-running, slices: [short caption]}

# Only #tea has a translation outside the training split, so the rows that score #running are left out.
hashtag-hi:
  shared: [mvsa]
  files:
    <<: *labels
    card/posts.csv: "post,split\n1,test\n2,test"
    card/translations.csv: "hashtag,hi,bn\ntea,चाय,চা"
    card/training_translations.csv: "hashtag,hi,bn\nrunning,दौड़,দৌড়"
  columns: [id, caption, match, mismatch]
  expected:
  - {id: '1', caption: 'Rain & tea #चाय', match: [चाय], mismatch: []}
  - {id: 2-running, caption: 'Morning run #चाय #love', match: [], mismatch: [चाय]}

brand-tags:
  shared: [toplogo]
  options: {tags: {nike: nike, hh: hellyhansen}, fitted: [nike]}
  expected:
  - {split: train, id: nike1-nike, group: nike1, image: toplogo/data/jpg/nike/Nike1.jpg, hashtags: [nike], match: [nike], mismatch: [], slices: [fitted brands]}
  - {split: test, id: nike2-nike, group: nike2, image: toplogo/data/jpg/nike/nike2.jpg, hashtags: [nike], match: [nike], mismatch: [], slices: [fitted brands]}
  - {split: test, id: nike2-hellyhansen, group: nike2, image: toplogo/data/jpg/nike/nike2.jpg, hashtags: [hellyhansen], match: [], mismatch: [hellyhansen], slices: [unseen brands]}

celebrity-tags:
  shared: [lfw]
  constants:
    lfw.FREQUENT_PEOPLE: [Ann_Lee, Bo_Kim]
    lfw.MAX_PHOTOS_PER_PERSON: 2
  files:
    lfw/lfw/Bo_Kim/Bo_Kim_0001.jpg: ""
  columns: [split, id, person, match, mismatch]
  expected:
  - {split: test, id: Ann_Lee_0001-annlee, match: [annlee], mismatch: []}
  - {split: test, id: Ann_Lee_0001-bokim, match: [], mismatch: [bokim]}
  - {split: gallery, id: Ann_Lee_0002, person: Ann Lee}
  - {split: train, id: Ann_Lee_0002-annlee, match: [annlee], mismatch: []}
  - {split: train, id: Ann_Lee_0002-bokim, match: [], mismatch: [bokim]}
  - {split: gallery, id: Bo_Kim_0001, person: Bo Kim}
  - {split: train, id: Bo_Kim_0001-annlee, match: [], mismatch: [annlee]}
  - {split: train, id: Bo_Kim_0001-bokim, match: [bokim], mismatch: []}
