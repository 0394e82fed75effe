# The object categories of the CHAIR metrics, each with the singular nouns that name it. Regular plurals are derived.
# The longest phrase wins, so "hot dog" is not a dog. A change here changes the scores in the leaderboard.

# The categories whose count is checked too. Gender and age are not judged.
counted:
  person: person, man, woman, boy, girl, child, kid, baby, toddler, lady, guy, teenager, adult, player, baseball player,
    soccer player, football player, basketball player, hockey player, tennis player, athlete, batter, goalie, goalkeeper,
    rider, skier, snowboarder, surfer, skateboarder, cyclist, biker, climber, hiker, runner, swimmer, driver, soldier, officer,
    policeman, firefighter, worker, student, teacher, speaker, singer, musician, violinist, pianist, dancer, performer,
    photographer, chef, bride, groom, mother, father, friend, spectator, fan, warrior, superhero, princess, pirate
  dog: dog, puppy, shepherd, retriever, poodle, terrier, bulldog, beagle, husky, labrador, greyhound, pug, collie, corgi
  cat: cat, kitten
  horse: horse, pony, donkey
  cow: cow, bull, calf, ox, buffalo
  sheep: sheep, lamb, goat, ram
  camel: camel, llama
  bird: bird, duck, goose, swan, eagle, owl, parrot, penguin, rooster, seagull, pigeon, crow, hawk
  bear: bear, panda
  lion: lion, tiger, leopard, cheetah
  elephant: elephant
  giraffe: giraffe
  zebra: zebra
  monkey: monkey, gorilla, chimpanzee
  deer: deer, antelope
  rabbit: rabbit, bunny
  rodent: squirrel, hamster, rat
  fox: fox, wolf
  pig: pig
  seal: sea lion, seal, otter
  whale: whale, orca, dolphin
  fish: fish, shark
  octopus: octopus, squid
  frog: frog, toad
  reptile: lizard, snake, turtle, crocodile, dinosaur
  insect: insect, butterfly, beetle, bee, spider, moth, bug

uncounted:
  animal: animal, creature, pet
  # Worn
  clothing: shirt, t-shirt, sweater, sweatshirt, hoodie, jacket, coat, jersey, uniform, vest, pant, jean, outfit, costume, blouse,
    robe, apron, cape, racing suit, bathing suit, swimsuit
  dress: dress, gown, skirt
  suit: suit, tuxedo, blazer
  tie: tie, necktie
  hat: hat, cap, baseball cap, beanie, turban, headband, headscarf, bandana, hood
  helmet: helmet, hard hat
  eyeglasses: glasses, sunglasses, goggles, eyeglasses
  scarf: scarf
  mask: mask, veil
  glove: glove
  shoe: shoe, sneaker, boot, cleat, sandal
  jewelry: necklace, earring, bracelet, medal
  facial hair: beard, bearded, mustache, goatee
  tattoo: tattoo
  leash: leash, collar, harness
  bag: bag, backpack, purse, handbag, suitcase, luggage, pouch, package, packet
  umbrella: umbrella
  # Vehicles
  car: car, taxi, van, minivan, truck, jeep, vehicle
  bus: bus
  train: train, railway, railroad, subway
  airplane: airplane, plane, jet, helicopter, aircraft
  boat: boat, ship, sailboat, canoe, kayak, submarine, raft, yacht
  bicycle: bicycle, bike
  motorcycle: motorcycle, motorbike, scooter, dirt bike
  cart: cart, wagon, stroller, wheelchair, carriage
  # Sport and play
  ball: ball, soccer ball, tennis ball
  soccer: soccer
  football: football, rugby
  baseball: baseball, softball
  basketball: basketball
  hockey: hockey
  tennis: tennis, racket, racquet
  golf: golf
  bat: bat, baseball bat
  frisbee: frisbee
  kite: kite
  skateboard: skateboard, skateboarding
  surfboard: surfboard, surfing
  ski: ski, skiing, snowboard, snowboarding
  net: net
  trophy: trophy
  toy: toy, doll, teddy bear, stuffed animal, figurine, lego
  balloon: balloon
  guitar: guitar, violin, banjo
  piano: piano
  drum: drum
  trumpet: trumpet, saxophone
  microphone: microphone
  weapon: gun, rifle, sword, spear
  # Food
  food: food, meal, snack, lunch, dinner, breakfast, dessert, cracker, cereal, grain, seed, nut
  pizza: pizza, flatbread
  sandwich: sandwich, burger, hamburger, cheeseburger
  hot dog: hot dog
  taco: taco, burrito
  bread: bread, toast, bun, biscuit, cornbread
  cake: cake, cupcake, pie, donut, doughnut, cookie, pastry
  candy: candy, chocolate, jelly bean
  ice cream: ice cream
  meat: meat, steak, pork, beef, chicken, bacon, sausage
  soup: soup, stew, curry
  pasta: pasta, noodle, rice
  fries: fries
  cheese: cheese, mozzarella
  egg: egg
  vegetable: vegetable, salad, lettuce, tomato, broccoli, carrot, potato, onion, basil, bean, pea
  fruit: fruit
  citrus: lemon, lime
  berry: berry, strawberry, cherry, grape
  apple: apple
  banana: banana
  drink: drink, beverage, coffee, tea, latte, soda, beer, wine, juice, cocktail
  cup: cup, mug, wine glass, jug, pitcher, teapot, pot
  bottle: bottle, jar, can, shaker
  plate: plate, dish, tray, bowl, saucer
  cutlery: fork, knife, spoon
  # Indoors
  table: table, desk, counter
  seat: chair, seat, bench, stool, armchair
  couch: couch, sofa
  bed: bed, crib
  blanket: blanket, pillow, cushion
  carpet: carpet, rug
  curtain: curtain
  shelf: shelf, cabinet, bookshelf, bookcase
  window: window
  door: door, doorway
  stairs: stair, staircase
  mirror: mirror
  lamp: lamp, light bulb, chandelier, lantern
  candle: candle
  vase: vase
  clock: clock, wristwatch
  box: box, container
  toilet: toilet, sink, bathtub, bathroom
  kitchen: kitchen, stove, oven, refrigerator
  phone: phone, cellphone, smartphone, iphone, tablet
  computer: computer, laptop
  keyboard: keyboard
  screen: screen, monitor, television, tv, scoreboard
  remote: remote
  book: book, notebook, journal, magazine, newspaper
  paper: paper, document, note
  pen: pen, pencil
  podium: podium, lectern
  stage: stage, concert
  # Outdoors
  building: building, house, cottage, church, mosque, temple, castle, skyscraper, barn, store, shop, supermarket, restaurant, diner,
    office, library, classroom, courtroom, greenhouse
  city: city, skyline, town, village, cityscape
  tower: tower, lighthouse
  bridge: bridge, pier, dock
  stadium: stadium, arena, court, rink, gym
  street: street, road, sidewalk, path, trail, highway, runway
  fence: fence, railing, gate
  tent: tent
  statue: statue, sculpture
  fountain: fountain
  hydrant: hydrant
  flag: flag
  fire: fire, fireplace, flame, smoke
  tree: tree, forest, woods, branch, jungle
  plant: plant, bush, leaf
  flower: flower, rose, bouquet, floral
  grass: grass, grassy, lawn, field, meadow, park, garden, yard, golf course
  mountain: mountain, hill, hillside, valley, slope, peak
  rock: rock, rocky, cliff, boulder, stone, gravel
  sand: sand, sandy, beach, shore, coast, desert, dune
  snow: snow, snowy, ice
  water: water, ocean, sea, lake, river, stream, pond, canal, bay, harbor, creek
  pool: pool
  waterfall: waterfall
  cloud: cloud, cloudy
  sunset: sunset, sunrise, dusk
  moon: moon
  rainbow: rainbow
  lightning: lightning
  # Graphics
  text: text, word, letter, lettering, writing, quote, title, message, slogan, paragraph, headline, list, article, signature, label
  sign: sign, poster, banner, billboard, advertisement, card, flyer, meme, album
  logo: logo, emblem, badge, crest, icon
  screenshot: screenshot, screen shot, website, web page, webpage, tweet, app
  drawing: drawing, cartoon, comic, illustration, painting, sketch, mural, caricature, anime, doodle, watercolor
  chart: chart, graph, diagram, infographic
  map: map
  collage: collage
  blank: blank

# The plurals that are irregular, and the collective nouns, by singular.
plurals:
  person: people, crowd, audience, family
  man: men
  woman: women
  child: children
  policeman: policemen
  calf: calves
  cow: cattle
  ox: oxen
  goose: geese
  wolf: wolves
  leaf: leaves
  knife: knives
  shelf: shelves
  bookshelf: bookshelves
  scarf: scarves
  tomato: tomatoes
  potato: potatoes

# An image that has one of the listed categories also has the key's, whether or not a reference names it.
implied:
  animal: dog, cat, horse, cow, sheep, camel, bird, bear, lion, elephant, giraffe, zebra, monkey, deer, rabbit, rodent, fox, pig,
    seal, whale, fish, octopus, frog, reptile, insect
  clothing: person
  hat: helmet
  food: pizza, sandwich, hot dog, taco, bread, cake, candy, ice cream, meat, soup, pasta, fries, cheese, egg, vegetable, fruit,
    citrus, berry, apple, banana
  fruit: citrus, berry, apple, banana
  bread: sandwich
  football: soccer
  grass: soccer, football, baseball, golf
  bat: baseball
  snow: hockey, ski
  seat: couch
  screen: phone, computer, screenshot
  building: city, tower, stadium
  plant: tree, flower, grass
  rock: mountain
  water: pool, waterfall, boat
  paper: book
  text: sign, logo, screenshot, chart, map, book, paper
  sign: logo
