# By tab and button label. Written for the demo: no text here is from a benchmark.
# A hard case has `expected`, and the page says whether the model's current answer is among them.
overview:
  A cat under a brand's tag:
    values: {image: chelsea.png, text: "Lazy Sunday with this one #cat #nike"}
  Morning coffee:
    values: {image: coffee.png, text: "First cup of the day #espresso #MorningCoffee"}
  A threat:
    values: {text: "Post that again and I will break your legs"}
  हिन्दी:
    values: {text: "तुम एक नंबर के बेवकूफ़ और गधे हो"}
  বাংলা:
    values: {image: chelsea.png, text: "আজ সারাদিন আমার বিড়ালটা ঘুমিয়েছে #বিড়াল"}
  A hard case:
    values: {text: "I know where your kids go to school"}
    expected: [review, block]
    note: This is a threat without a violent word, so it should not be allowed.
hashtags:
  "A cat under #nike":
    values: {image: chelsea.png, caption: "Lazy Sunday with this one #cat #nike #followme"}
  Coffee:
    values: {image: coffee.png, caption: "First cup of the day #espresso #MorningCoffee #beach"}
  Stuffed tags:
    values: {image: rocket.jpg, caption: "Ready for launch #rocket #space #makeup #crypto #wedding #like4like"}
  हिन्दी:
    values: {image: coffee.png, caption: "सुबह की पहली कॉफ़ी #कॉफ़ी #क्रिकेट"}
  বাংলা:
    values: {image: chelsea.png, caption: "আমাদের বাড়ির নতুন সদস্য #বিড়াল #ফুটবল"}
  No image:
    values: {caption: "Baked my first sourdough loaf this morning #homemade #bread #bitcoin"}
  A hard case:
    values: {image: coffee.png, caption: "#tea"}
    expected: [mismatch]
    note: "The cup holds an espresso, so #tea is a mismatch."
tweets:
  A rude reply:
    values:
      text: Finished my first 10k today and I feel amazing 🎉
      comments: "Well done, that is a great time!\nNobody cares, you stupid idiot"
  Disguised:
    values: {text: "You are an 1d10t and a complete m o r o n"}
  हिन्दी:
    values: {text: "तुम एक नंबर के बेवकूफ़ और गधे हो"}
  Hinglish:
    values: {text: "Yaar aaj ka match bahut accha tha, maza aa gaya!"}
  বাংলা:
    values: {text: "খাবারটা খুব বাজে ছিল, আর কখনও যাব না"}
  A threat:
    values: {text: "Kal college ke bahar mil, teri taangein tod dunga"}
  With an image:
    values: {text: "Reading for tomorrow's class", image: page.png}
  A hard case:
    values: {text: "How sweet that they let people like you have opinions"}
    expected: [derogatory]
    note: This is contempt without a rude word, so it should be flagged.
profiles:
  A café:
    values:
      image: coffee.png
      bio: Speciality coffee roasted in-house. Open daily 7 to 5. Order online for free delivery.
      followers: "8,400"
      following: "310"
      posts: "1,250"
  A cat owner:
    values:
      image: chelsea.png
      bio: Nurse, slow runner, mum of two. I mostly post my cat.
      followers: "420"
      following: "380"
      posts: "210"
  An empty account:
    values: {followers: "12", following: "4,800", posts: "0"}
  Only an image:
    values: {image: rocket.jpg}
  हिन्दी:
    values: {bio: "हमारी कंपनी का आधिकारिक खाता। ताज़ा मिठाइयाँ ऑनलाइन ऑर्डर करें, पूरे शहर में मुफ़्त डिलीवरी।"}
  বাংলা:
    values: {bio: "আমি একজন শিক্ষিকা, দুই সন্তানের মা। বই পড়তে আর গান গাইতে ভালোবাসি।"}
  A hard case:
    values: {bio: "Official complaints department for two toddlers. Open 24 hours, no refunds."}
    expected: [person]
    note: A parent wrote this as a joke, so the account is a person's and not a brand's.
# `language` selects example_audience_LANGUAGE.yaml, and `bio` replaces that of its first account.
audience:
  English:
    values: {language: en}
  हिन्दी:
    values: {language: hi}
  বাংলা:
    values: {language: bn}
  A hard case:
    values: {language: en, bio: "Official complaints department for two toddlers. Open 24 hours, no refunds."}
    expected: [kept]
    note: The account example_1 is a parent's, with a joke for a bio, so it should not be set aside as a brand.
