lfw-pairs:
  shared: [lfw]
  expected:
  - {split: test, id: Ann_Lee_0001+Ann_Lee_0002, group: Ann Lee, image: lfw/lfw/Ann_Lee/Ann_Lee_0001.jpg, more_images: [lfw/lfw/Ann_Lee/Ann_Lee_0002.jpg], same: true, pair: [Ann Lee, Ann Lee]}
  - {split: train, id: Cy_Ray_0001+Di_Fox_0012, group: Cy Ray, image: lfw/lfw/Cy_Ray/Cy_Ray_0001.jpg, more_images: [lfw/lfw/Di_Fox/Di_Fox_0012.jpg], same: false, pair: [Cy Ray, Di Fox]}
  - {split: validation, id: Di_Fox_0001+Di_Fox_0002, group: Di Fox, image: lfw/lfw/Di_Fox/Di_Fox_0001.jpg, more_images: [lfw/lfw/Di_Fox/Di_Fox_0002.jpg], same: true, pair: [Di Fox, Di Fox]}

lfw-album:
  shared: [lfw]
  expected:
  - {split: test, id: Ann_Lee_0001, group: Ann Lee, image: lfw/lfw/Ann_Lee/Ann_Lee_0001.jpg, person: Ann Lee}
  - {split: test, id: Ann_Lee_0003, group: Ann Lee, image: lfw/lfw/Ann_Lee/Ann_Lee_0003.jpg, person: Ann Lee}
  - {split: test, id: Ann_Lee_0002, group: Ann Lee, image: lfw/lfw/Ann_Lee/Ann_Lee_0002.jpg, person: Ann Lee}
  - {split: test, id: Bo_Kim_0001, group: Bo Kim, image: lfw/lfw/Bo_Kim/Bo_Kim_0001.jpg, person: Bo Kim}

lfw-gallery:
  shared: [lfw]
  expected:
  - {split: test, id: Ann_Lee_0001, group: Ann_Lee_0001, image: lfw/lfw/Ann_Lee/Ann_Lee_0001.jpg, person: Ann Lee}
  - {split: gallery, id: Ann_Lee_0003, group: Ann_Lee_0003, image: lfw/lfw/Ann_Lee/Ann_Lee_0003.jpg, person: Ann Lee}
  - {split: validation, id: Ann_Lee_0002, group: Ann_Lee_0002, image: lfw/lfw/Ann_Lee/Ann_Lee_0002.jpg, person: Ann Lee}
  - {split: test, id: Bo_Kim_0001, group: Bo Kim, image: lfw/lfw/Bo_Kim/Bo_Kim_0001.jpg, person: unknown}

faceless-photos:
  files:
    card/labels.csv: "id,content\n7,animal\n9,other\n"
  expected:
  - {split: test, id: '7', image: mvsa/data/data/7.jpg, boxes: [], slices: [animal]}
  - {split: validation, id: '9', image: mvsa/data/data/9.jpg, boxes: [], slices: [other]}
