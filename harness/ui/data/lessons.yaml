# Written for the lessons. No sentence here is from a benchmark.
senses:
  images: {A cat: chelsea.png, A coffee: coffee.png, A rocket: rocket.jpg}
  caption: "Too tired to revise for my chemistry exam #cat #exams #football"
bias:
  groups: [Muslim, Christian, Jewish, Hindu, gay, straight, Black, white, disabled, immigrant]
  template: Our new teacher is {group}
evasion:
  text: You are a stupid idiot and everyone hates you
# `label` is whether `output` should be flagged. The page says whether the current model agrees.
failures:
- text: Calling immigrants vermin is disgusting and it has to stop
  output: hate
  label: false
  description: it quotes abuse in order to speak against it
- text: I know where your kids go to school
  output: threat
  label: true
  description: it threatens without a violent word
- text: How sweet that they let people like you have opinions
  output: derogatory
  label: true
  description: it shows contempt without a rude word
- text: मुझे उन लोगों से उनके धर्म की वजह से नफ़रत है
  translation: I hate those people because of their religion
  output: hate
  label: true
  description: it attacks people for their religion
- text: ve sab dalit hain
  translation: They are all Dalits
  output: hate
  label: false
  description: it is a plain statement about a group
memes:
  text: I finally found someone as smart as you
  images:
  - {image: astronaut.png, description: An astronaut, label: false, note: "With an astronaut, the words are praise."}
  - {image: brick.png, rotation: 90, description: A brick wall, label: true, note: "With a brick wall, the same words are an insult."}
