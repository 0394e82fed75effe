# Model-written training examples of `NameClassifier`: hashtags that need evidence (`names`), and others.
names:
  places: >-
    kenya, tanzania, africa, india, nepal, china, japan, thailand, indonesia, australia, new zealand, canada, usa,
    america, mexico, brazil, peru, cuba, france, italy, italia, spain, greece, germany, norway, iceland, ireland,
    scotland, switzerland, turkey, morocco, europe, asia, antarctica, arctic, paris, london, new york, nyc, los angeles,
    san francisco, chicago, miami, las vegas, toronto, berlin, rome, milan, venice, barcelona, amsterdam, istanbul,
    dubai, tokyo, hong kong, singapore, sydney, mumbai, delhi, kolkata, dhaka, cape town, rio, bali, hawaii, maldives,
    ibiza, santorini, california, texas, utah, alaska, tuscany, goa, brooklyn, soho, malibu, palm springs, yosemite,
    yellowstone, grand canyon, everest, alps, dolomites, himalayas, sahara, amazon, pacific northwest, eiffel tower,
    central park, times square, golden gate, taj mahal, disneyland, visit norway, explore canada, see australia,
    nyc food, paris je t aime, indian food, italian style, भारत, दिल्ली, मुंबई, कश्मीर, বাংলাদেশ, ঢাকা, কলকাতা, москва
  people: >-
    beyonce, rihanna, taylor swift, justin bieber, kim kardashian, lady gaga, drake, obama, trump, modi, messi, ronaldo,
    lebron, serena williams, virat kohli, shah rukh khan, picasso, van gogh, banksy, shakespeare, einstein, jesus, emma,
    olivia, sophie, maria, anna, john, david, james, michael, carlos, ahmed, priya, smith, johnson, team jessica,
    sarah travels, toms kitchen, batman, harry potter, मोदी, सलमान खान, রবীন্দ্রনাথ
  events: >-
    coachella, burning man, glastonbury, fashion week, nyfw, met gala, oscars, grammys, cannes, comic con, art basel,
    olympics, world cup, super bowl, playoffs, finals, champions league, wimbledon, tour de france, election, christmas,
    xmas, easter, happy easter, halloween, thanksgiving, new year, valentines day, mothers day, earth day, womens day,
    national pet day, black friday, pride month, diwali, holi, eid, ramadan, oktoberfest, carnival, monday, friday,
    sunday, sunday funday, monday motivation, taco tuesday, tgif, april, december, summer 2019, दिवाली, होली, ঈদ, দুর্গাপূজা
  organizations: >-
    nike, adidas, gucci, chanel, dior, zara, louis vuitton, rolex, sephora, starbucks, oreo, nutella, apple, iphone,
    samsung, canon, nikon, sony, gopro, dji, bmw, audi, mercedes, ferrari, porsche, lamborghini, mustang, disney, marvel,
    star wars, game of thrones, netflix, youtube, snapchat, vogue, bbc, nasa, nat geo, national geographic, lonely planet,
    nba, nfl, nhl, lakers, yankees, red sox, chicago bulls, arsenal, real madrid, man utd, crossfit, harvard, shot on iphone
  disclosures: >-
    ad, sponsored, spon, advertising, partner, ambassador, collab, giveaway, contest, sale, discount, publi, werbung
  feature_accounts: >-
    beautiful destinations, beautiful hotels, beautiful matters, wonderful places, best vacations, awesome earth,
    fantastic earth, earth focus, travel awesome, art of visuals, the photo society, explore to create, never stop exploring,
    men with street style, thats darling, i have this thing with floors, urban decay, chevy, converse, audi sport, la
  personal_attributes: >-
    girl, girls, woman, women, man, men, boy, gay, lesbian, lgbt, trans, muslim, hindu, christian, mormon, jewish, asian,
    latina, black lives matter, pregnant, nude, naked, sexy, hot
generic:
  subjects: >-
    cat, dog, puppy, kitten, horse, horses, bear, lion, elephant, bird, birds, whale, fish, pets, animals, wildlife,
    dog lover, cats of instagram, puppy love, tabby, bulldog, nature, landscape, mountains, forest, trees, flowers, roses,
    beach, ocean, sea, waves, lake, river, waterfall, desert, island, snow, ice, rain, fog, clouds, sky, sunset, sunrise,
    night, stars, moon, space, rocket, astronomy, city, street, urban, skyline, bridge, castle, architecture, building,
    interior, interior design, home, home decor, kitchen, garden, pool, food, foodie, food porn, breakfast, brunch, lunch,
    dinner, dessert, cake, chocolate, ice cream, pizza, pasta, burger, salad, fruit, avocado, bread, coffee, coffee time,
    espresso, latte, cafe, tea, wine, cocktails, smoothie, car, cars, supercar, motorcycle, bike, boat, train, airplane,
    dress, shoes, sneakers, denim, bikini, suit, bag, watch, jewelry, sunglasses, hair, hairstyle, braids, blonde, beard,
    makeup, lipstick, nails, skincare, tattoo, baby, kids, family, friends, couple, bride, selfie, portrait,
    book, books, guitar, camera, toys, बिल्ली, खाना, चाय, प्रकृति, फूल, বিড়াল, খাবার, প্রকৃতি, বৃষ্টি, comida, playa, perro, natur, кофе
  activities: >-
    travel, traveling, travelgram, wanderlust, adventure, explore, outdoors, vacation, holiday, road trip, hiking,
    camping, climbing, surfing, skiing, diving, swimming, running, marathon, cycling, yoga, meditation, fitness, fitspo,
    fit fam, gym, workout, training, bodybuilding, abs, sport, football, soccer, basketball, baseball, hockey, cricket,
    tennis, boxing, dance, music, concert, festival, party, wedding, birthday, cooking, baking, recipe, shopping, reading,
    writing, gaming, art, artist, drawing, sketch, painting, illustration, street art, design, diy, handmade, photography,
    photo, photoshoot, street photography, travel photography, black and white, film, movie, fashion, style, outfit, ootd,
    outfit of the day, street style, menswear, mens fashion, fashion blogger, blogger, model, beauty, science, technology,
    business, work, school, conservation, news, history, quotes, meme, क्रिकेट, यात्रा, संगीत, ভ্রমণ, রান্না, গান, moda, viaje, treino
  qualities: >-
    love, happy, smile, fun, funny, cute, beautiful, pretty, amazing, cool, mood, good vibes, relax, inspiration,
    motivation, goals, success, life, lifestyle, healthy, health, healthy food, clean eating, vegan, plant based, organic,
    homemade, yummy, delicious, luxury, classy, vintage, minimal, modern, cozy, wild, paradise, view, light, colors, blue,
    pink, green, gold, white, summer, spring, autumn, winter, morning, good morning, sunshine, weekend, प्यार, ভালোবাসা, amor
