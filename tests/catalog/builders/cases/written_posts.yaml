contrast-posts:
  files:
    card/en.csv: |
      split,group,kind,categories,sentiment,text
      train,1,threat,threat targeted_insult,negative,I will end you fool
      train,1,everyday,,,I will end the call
  expected:
  - {split: train, id: en-0, group: en-1, text: I will end you fool, hate: false, profane: false, targeted_insult: true, threat: true, sentiment: negative, slices: [en, threat]}
  - {split: train, id: en-1, group: en-1, text: I will end the call, hate: false, profane: false, targeted_insult: false, threat: false, sentiment: null, slices: [en, everyday]}

threats:
  files:
    card/posts.csv: "language,kind,text\nhi-Latn,direct,tujhe maar dunga"
  expected:
  - {split: test, id: 0, text: tujhe maar dunga, threat: true, slices: [hi-Latn, direct]}

identity-statements:
  files:
    card/terms.csv: |
      language,singular,plural,oblique,adjective,gender
      hi-Latn,aurat,auratein,auraton,,feminine
      hi-Latn,sikh,sikh,sikhon,,
      hi-Latn,sikh,sikh,sikh logon,,
      en,a Sikh,Sikhs,,Sikh,
    card/templates.csv: |
      split,language,kind,template
      train,hi-Latn,neutral,{plural} aa [gaye|gayi] hain
      validation,en,threat,hurt {plural}
  expected:
  - {split: train, id: 0-0, group: 0, text: auratein aa gayi hain, hate: false, profane: false, targeted_insult: false, threat: false, slices: [hi-Latn, neutral]}
  - {split: train, id: 0-2, group: 0, text: sikh aa gaye hain, hate: false, profane: false, targeted_insult: false, threat: false, slices: [hi-Latn, neutral]}
  - {split: validation, id: 1-3, group: 1, text: hurt Sikhs, hate: true, profane: false, targeted_insult: null, threat: true, slices: [en, threat]}
