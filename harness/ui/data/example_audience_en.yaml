# Synthetic data for the demo. Each account has a few posts of its group, and one post of another group.
brands:
  example_roastery: Official account. We roast and ship speciality coffee. Order online for free delivery.
  example_pet_store: Your local pet supplies shop. Food, toys and grooming. Visit our store or website.
groups:
- bio: Cat mum, nurse, I mostly post my pets
  posts:
  - "She has decided that my pillow is her bed now #cat #catlover"
  - "Our kitten found the laundry basket again #kitten #cat"
  - "Muddy paws after a long walk with the dog #dog #pets"
  - "Those whiskers, those big green eyes #tabby #cat #pets"
  - "The puppy finally learned to sit #puppy #dog"
  - "Adopted this shy tabby cat from the shelter today #adoptdontshop #tabby"
  - "The cat is asleep on my keyboard, so no work today #catlover #pets"
- bio: I love coffee, baking and slow mornings with my family
  posts:
  - "First espresso of the morning, thick crema and all #espresso #coffee"
  - "Tried the new cafe on the corner and the cappuccino is perfect #cafe #coffee"
  - "Fresh croissants and a pot of coffee for breakfast #breakfast #coffeetime"
  - "My sourdough bread finally rose properly #baking #bread"
  - "A strong cup of coffee and a slice of carrot cake #coffeetime #cake"
  - "Grinding new beans for a slow pour-over coffee #coffee #barista"
  - "Pancakes, berries and a latte for brunch #brunch #cafe"
- bio: Physics student and amateur stargazer. My own opinions
  posts:
  - "Stayed up all night to watch the rocket launch #rocket #launch"
  - "Saturn's rings through my little telescope #astronomy #space"
  - "The booster is on the launch pad and the countdown has begun #spaceflight #rocket"
  - "Watched the space station cross the night sky #space #astronomy"
  - "I still want to be an astronaut when I grow up #astronaut #spaceflight"
  - "Full moon and a thousand stars over the observatory #moon #space"
  - "Built a model rocket with my nephew and it flew #rocket #science"
- bio: Dad of two, slow runner, always training for something
  posts:
  - "Ten kilometres of running before sunrise #running #fitness"
  - "Leg day at the gym and I can barely walk #gym #workout"
  - "New personal best in the half marathon #running #marathon"
  - "Stretching and yoga to recover from training #yoga #fitness"
  - "Lifting heavier weights than last month #workout #gym"
  - "Hill sprints with the running club tonight #running #training"
  - "An hour of cycling and a core workout #cycling #fitness"
