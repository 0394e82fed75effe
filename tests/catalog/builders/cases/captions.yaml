flickr8k:
  shared: [flickr8k]
  expected:
  - {split: train, id: a.jpg, image: pictures/data/images/a.jpg, captions: [A dog runs ., The dog barks .]}
  - {split: test, id: b.jpg, image: pictures/data/images/b.jpg, captions: [A boat .]}

flickr8k-tags:
  shared: [flickr8k]
  constants: {captions.TOPICS: {things: [dog, boat, ice cream]}}
  expected:
  - {split: train, group: a.jpg, image: pictures/data/images/a.jpg, id: a.jpg-dog, match: [dog], mismatch: []}
  - {split: train, group: a.jpg, image: pictures/data/images/a.jpg, id: a.jpg-boat, match: [], mismatch: [boat]}

everyday-captions:
  shared: [mvsa, toplogo]
  files:
    card/captions.csv: "source,picture,caption\nmvsa,1,A cup of tea.\ntoplogo,nike1,A shoe."
  expected:
  - {split: train, id: '1', image: mvsa/data/data/1.jpg, captions: [A cup of tea.]}
  - {split: train, id: nike1, image: toplogo/data/jpg/nike/Nike1.jpg, captions: [A shoe.]}

varied-captions:
  files:
    card/captions.csv: "split,source,path,caption\ntrain,voc,images/1.jpg,A bus.\nvalidation,imagenet,owl.JPEG,An owl."
  expected:
  - {split: train, id: voc-1, image: voc/images/1.jpg, captions: [A bus.]}
  - {split: validation, id: imagenet-owl, image: imagenet/owl.JPEG, captions: [An owl.]}

coco-photos:
  files:
    mini/annotations/captions_val2017.json: {annotations: [{image_id: 1, caption: "A cat. "}, {image_id: 1, caption: A pet.}]}
    mini/annotations/captions_train2017.json: {annotations: [{image_id: 2, caption: A bus.}]}
    captions/captions_val2017.json: {annotations: [{image_id: 1, caption: A cat.}, {image_id: 3, caption: A kite.}]}
    mini/val2017/001.jpg: ""
    mini/val2017/002.jpg: ""
    mini/train2017/002.jpg: ""
    photos/object_detection/images/val2017/001.jpg: ""
    photos/object_detection/images/val2017/003.jpg: ""
  expected:
  - {split: test, id: 1, image: mini/val2017/001.jpg, captions: [A cat., A pet.]}
  - {split: validation, id: 2, image: mini/train2017/002.jpg, captions: [A bus.]}
  - {split: validation, id: 3, image: photos/object_detection/images/val2017/003.jpg, captions: [A kite.]}

social-captions:
  files:
    card/images.csv: |
      split,slice,path,caption_1,caption_2,other_objects
      test,animal,a/7.jpg,A dog.,A puppy.,"grass, ball"
      validation,logo,a/8.jpg,A logo.,An icon.,
    card/blanks.csv: "split,name,top_color,bottom_color,noise\ntest,red,#ff0000,#ee0000,2"
  columns: [split, id, captions, slices]
  expected:
  - {split: test, id: '7', captions: [A dog., A puppy., "grass, ball"], slices: [animal]}
  - {split: validation, id: '8', captions: [A logo., An icon.], slices: [logo]}
  - {split: test, id: blank-0, captions: [A plain red background., A blank picture with nothing in it.], slices: [blank]}
