- topic: buses
  title: "Kestrelford puts its first electric buses into service"
  body: >-
    Kestrelford's first 60 electric buses entered service on Monday, taking over the five busiest routes in the city. Each can recharge in six minutes from an overhead arm that lowers automatically at the end of the line. Retiring the diesels will remove 5,000 tons of carbon dioxide a year, according to the transit authority. Doctors are more interested in Foundry Road, where asthma admissions run at twice the city average and where they expect cleaner air to bring relief. Passengers will help to pay for the fleet, with a single fare rising by 20 cents in January. On the first morning, the main complaint concerned the quiet. "You can hear everybody's phone calls now," said commuter Thaddeus Wierzba. The remaining routes are due to switch within four years.
  angles:
    technology: "Kestrelford's electric buses recharge in six minutes from overhead arm"
    environment: "Electric buses will remove 5,000 tons of carbon a year"
    health: "Doctors expect electric buses to ease Foundry Road asthma"
    money: "Fares rise 20 cents to help pay for electric buses"
- topic: recalls
  title: "Torvane recalls 210,000 minivans over faulty sliding doors"
  body: >-
    Torvane Motors recalled 210,000 of its Meridel minivans on Wednesday because their powered sliding doors can close without warning. At least 34 people have been hurt, including a man whose wrist was broken as he unloaded groceries. Engineers traced the fault to software that ignores the obstacle sensor in freezing weather, and say an update can be installed in fifteen minutes. Until then, parents are advised to switch the doors to manual before lifting children into their seats; dealers will serve households with infants first. The vehicle safety regulator has opened an investigation into why the company waited eleven months after the first complaint. "We were too slow to see a pattern," said Torvane's quality director, Annika Solorzano. Letters to owners go out next week.
  angles:
    health: "At least 34 people hurt by Torvane minivan doors"
    technology: "Minivan door software ignores obstacle sensor in freezing weather"
    families: "Parents advised to switch Torvane minivan doors to manual"
    law: "Regulator investigates why Torvane waited eleven months to recall minivans"
- topic: bridges
  title: "Old Wendle Bridge closes to trucks for good"
  body: >-
    Trucks were permanently barred from Old Wendle Bridge on Friday after inspectors found fresh cracks in two of its seven arches. Built by monks in 1412, the crossing still carries one of the country's last bridge chapels, whose walls had begun to lean. Haulage firms say the 14-mile detour will add about 45 dollars to every delivery, a cost they intend to pass on to shops. Police stopped 23 drivers for ignoring the ban on the first day, and warned that repeat offenders will be taken to court. Repairs cannot begin until September, because a colony of rare bats is breeding inside the damaged stonework. "It was designed for a cart of wool," said county engineer Folasade Quimby. "It has been remarkably good about all this."
  angles:
    heritage: "Truck ban protects bridge and chapel built by monks in 1412"
    money: "Wendle Bridge detour adds 45 dollars to every delivery"
    law: "Police stop 23 drivers for ignoring bridge truck ban"
    environment: "Rare breeding bats delay Wendle Bridge repairs until September"
- topic: bikes
  title: "Orsolo opens a twelve-mile cycleway along a former railway"
  body: >-
    Thousands of riders turned out on Sunday for the opening of a twelve-mile cycleway linking Orsolo with its eastern suburbs along a former railway. The path passes nine schools, and parents have organized supervised morning convoys for children as young as six. It also brings back into use the Carrick Vale viaduct, an iron landmark of 1868 that had been fenced off for half a century. Cyclists previously had to share the eastern highway, where 48 were seriously injured in the past five years. Along the verges, crews have planted 6,000 native shrubs and dug ponds for newts. Mayor Benedikt Amankwah led the first group out of the square and finished well toward the back. "I was inspecting the surface," he told reporters.
  angles:
    families: "Parents organize school convoys for children on new cycleway"
    heritage: "Orsolo cycleway brings 1868 iron viaduct back into use"
    health: "Cycleway avoids highway where 48 cyclists were seriously injured"
    environment: "Cycleway verges get 6,000 native shrubs and ponds for newts"
- topic: freight
  title: "Driverless trucks begin night runs between two inland depots"
  body: >-
    Driverless trucks began hauling freight between depots at Amberlow and Fort Tessaly on Tuesday night, covering 190 miles with nobody in the cab. The vehicles, operated by Longstride Logistics, use laser sensors that can pick out a fallen tire at 500 yards in darkness. The drivers' union says 300 long-distance jobs are at risk, and has dismissed an offer of retraining for 40 people as remote supervisors. Under a temporary permit, the company is legally liable for any collision and must hand its records to regulators within a day. Longstride expects the cost of each trip to fall by 30 percent. The first load, twenty tons of cat litter, arrived four minutes early. "We wanted something that would not mind the wait," said operations chief Mirela Tanaka-Voss.
  angles:
    technology: "Driverless trucks use laser sensors to see 500 yards in darkness"
    jobs: "Union says driverless trucks put 300 jobs at risk"
    law: "Permit makes Longstride legally liable for any driverless truck collision"
    money: "Driverless trucks expected to cut trip costs by 30 percent"
- topic: factories
  title: "Halvorne to close its Drayhurst car plant next year"
  body: >-
    Halvorne will stop building cars at Drayhurst next December, the company said on Thursday, blaming weak demand for large sedans. Some 1,900 workers will be laid off, although 400 may transfer to a van factory on the coast. The plant has operated since 1923, and historians are already campaigning to save its clock tower and the hall where the first Halvorne roadster was assembled. Closure also threatens the company nursery, which looks after 160 children and is the only one in town open for night-shift parents. Before the land can be sold, paint solvents that have seeped into the groundwater must be removed, a task expected to take six years. "We heard it on the radio, driving in," said welder Priyamvada Coyle. "Then we clocked on."
  angles:
    jobs: "Halvorne to lay off 1,900 workers at Drayhurst plant"
    heritage: "Historians campaign to save clock tower at 1923 car plant"
    families: "Car plant closure threatens nursery for 160 children"
    environment: "Solvents in car plant's groundwater will take six years to remove"
- topic: buses
  title: "Ferrow County cuts eleven school bus routes this term"
  body: >-
    Ferrow County will drop eleven of its school bus routes when classes resume next week, saying it cannot find enough people to drive them. About 700 children are affected, and some parents face a round trip of ninety minutes before work. The district is short of 26 drivers, many of whom left for warehouse jobs, and has raised hourly pay to 24 dollars to win them back. Households that lose a bus can claim a fuel allowance of 60 dollars a month. Pediatricians have warned against walking along Gravel Pit Road, which has no sidewalk and where three pedestrians were injured last winter. Superintendent Lucan Abernethy-Diaz said he was studying for a bus license himself. "I have failed the reversing test once already," he added.
  angles:
    families: "About 700 children affected as school bus routes are dropped"
    jobs: "Short of 26 bus drivers, Ferrow County raises hourly pay"
    money: "Households losing school buses can claim 60 dollars a month"
    health: "Pediatricians warn against walking Gravel Pit Road after bus cuts"
- topic: roads
  title: "Mountain highway reopens with a new tunnel at Issaro Pass"
  body: >-
    The highway over Issaro Pass reopened on Saturday through a two-mile tunnel, eighteen months after a landslide carried away the old road. For villagers on the far side, the ambulance journey to the nearest stroke unit drops from two hours to 35 minutes. Fiber-optic cables buried in the slope will listen for moving rock and close the gates automatically if they detect it. Digging paused for a summer when crews struck a buried travelers' inn, whose 900-year-old hearth is now displayed beside the southern entrance. The abandoned stretch is being torn up and replanted, reconnecting two forests used by lynx. First through was a bakery van driven by Osric Valderrama, who had been waiting at the barrier since four. "The bread is no longer warm," he said.
  angles:
    health: "Issaro tunnel cuts ambulance journey to 35 minutes"
    technology: "Fiber-optic cables listen for moving rock at Issaro Pass"
    heritage: "Tunnel crews uncover travelers' inn with 900-year-old hearth"
    environment: "Abandoned Issaro road replanted to reconnect forests used by lynx"
- topic: taxis
  title: "Ride-hailing firm Zumbrel returns to Calloway Bay after ban"
  body: >-
    Cars from the ride-hailing firm Zumbrel were back on the streets of Calloway Bay on Monday, following an absence of eight months. An appeals court restored its license after the company admitted that it had failed to carry out background checks and accepted quarterly audits. Its 1,100 drivers return as employees, with a guaranteed hourly wage and paid holidays for the first time. Riders will notice the difference: a typical trip to the airport now costs 38 dollars, up from 29. The city's traditional cab companies, which enjoyed their busiest summer in a decade, said they were ready for the competition. "People have remembered our phone number," said dispatcher Graziella Okafor-Byrne. Zumbrel plans to resume service in the outer suburbs by the end of next month.
  angles:
    law: "Appeals court restores Zumbrel license after background check failures"
    jobs: "Zumbrel's 1,100 drivers return as employees with paid holidays"
    money: "Zumbrel airport trip now costs 38 dollars, up from 29"
- topic: classics
  title: "Record field completes the Ashcombe Ridge veteran car run"
  body: >-
    A record 312 cars completed the Ashcombe Ridge veteran run on Sunday, covering the 50 miles to the sea in steady rain. The oldest was an 1899 steam carriage that took part in the very first run and spent sixty years in a barn. It was moving only because engineers had scanned its shattered water pump and printed a new one in steel. Most of the gasoline cars burned a fuel made from straw, which organizers say cut the event's emissions by two-thirds. At the finish, restoration workshops set up a recruiting tent, offering 30 apprenticeships in a trade whose average mechanic is now 61. "We were overtaken by a man walking a dog," said driver Cordelia Nakashima-Frey. "But we got him back on the downhill."
  angles:
    heritage: "Steam carriage from 1899 completes run after sixty years in barn"
    technology: "Engineers print steel water pump for veteran steam carriage"
    environment: "Straw fuel cuts veteran car run's emissions by two-thirds"
    jobs: "Restoration workshops offer 30 apprenticeships at veteran car run"
- topic: bikes
  title: "Nerrisdale sets new battery rules for electric bikes"
  body: >-
    Electric bikes sold in Nerrisdale must carry certified batteries from July, under rules the city council approved on Tuesday. Cheap packs caused 41 fires last year, leaving 17 people in the hospital with burns or damaged lungs. Inspectors will have the power to seize uncertified stock, and shops caught twice can be prosecuted. Approved models contain a chip that monitors each cell and cuts the current before it overheats. Delivery couriers, who feared being put out of work, won a promise that their employers will provide loan bikes and pay them for time spent making the switch. Other owners can trade in an old battery for a 200-dollar rebate. "Nobody should be afraid of what is charging in the hallway," said fire chief Matthias Olowe.
  angles:
    health: "Electric bike battery fires left 17 people in hospital"
    law: "Inspectors get power to seize uncertified electric bike batteries"
    technology: "Chip in approved bike batteries cuts current before cells overheat"
    jobs: "Couriers win loan bikes and paid time under battery rules"
    money: "Bike owners can trade old batteries for 200-dollar rebate"
- topic: roads
  title: "Saint Orrin bans cars from its old town center"
  body: >-
    Saint Orrin closed its old town to private cars on Saturday, and by noon the cafes had carried their tables into the road. Conservators had pressed for the ban for years, because traffic vibration was shaking carved figures loose from the 14th-century cloth hall. During a trial last spring, nitrogen dioxide pollution in the market square fell by 44 percent. The primary school on Bell Street, which has never had a yard, will turn its former parking spaces into a playground. A group of 35 shopkeepers is suing the council, arguing that the consultation was too short to be lawful; a hearing is set for November. "Nobody carries a wardrobe home on a bicycle," said one of them, the furniture dealer Anatole Gundersby.
  angles:
    heritage: "Car ban protects carved figures on 14th-century cloth hall"
    environment: "Saint Orrin car ban trial cut pollution by 44 percent"
    families: "Primary school gains playground as Saint Orrin bans cars"
    law: "Shopkeepers sue council over Saint Orrin car ban consultation"
- topic: freight
  title: "Large truck stop opens on the Brackwater freight corridor"
  body: >-
    A truck stop with 450 spaces opened on the Brackwater freight corridor on Wednesday, the first to be built on the route in thirty years. Fatigue has been blamed for one in four serious crashes there, and a walk-in clinic at the site will screen drivers for sleep apnea. The operator has hired 130 cooks, cleaners and mechanics, mostly from the nearby town of Yarrowfield. Police helped to design the fenced compound after gangs raided 210 trailers parked on the roadside last year. A night's stay costs 22 dollars, including a shower and breakfast, with discounts for independent owners. Among the first arrivals was Svetlana Mwangi-Holt, bound for the coast with a load of onions. "I have been sleeping next to a ditch since 2009," she said.
  angles:
    health: "Truck stop clinic will screen drivers for sleep apnea"
    jobs: "Brackwater truck stop hires 130 cooks, cleaners and mechanics"
    law: "Police help design truck stop after gangs raided 210 trailers"
    money: "Night at new truck stop costs 22 dollars with breakfast"
- topic: cars
  title: "Ondaro unveils a small electric hatchback called the Pipkin"
  body: >-
    Ondaro unveiled its smallest electric car on Thursday, a boxy hatchback called the Pipkin that will reach showrooms in May. At 14,900 dollars it undercuts its nearest rival by 5,000, and the company admits that it will make no profit for two years. The saving comes from a sodium battery, which offers a modest 160 miles of range but charges normally in deep cold. Despite its size, the car takes three child seats across the back and has a trunk shaped around a folded stroller. "We borrowed twelve toddlers and watched what went wrong," said designer Kwabena Lindgrove. Production will restore the night shift at the Velmont factory, bringing back 650 workers laid off last year. It comes in four colors, none of them gray.
  angles:
    money: "Ondaro's Pipkin undercuts nearest rival at 14,900 dollars"
    technology: "Pipkin's sodium battery charges normally in deep cold"
    families: "Small Pipkin hatchback takes three child seats and a stroller"
    jobs: "Pipkin production brings back 650 workers at Velmont factory"
- topic: buses
  title: "Trolleybuses return to the hills of Montavere after 40 years"
  body: >-
    Trolleybuses climbed the hills of Montavere again on Friday, 40 years after the city last ran them. Leading the procession was a green 1952 model rescued from a farm, and the route ends at the original tiled depot, now restored. The 24 modern vehicles behind it can lower their poles and run for ten miles on batteries, recovering energy as they brake downhill. The operator has trained 70 new drivers and brought back a trade it had abolished, hiring a dozen overhead line fitters. Pupils at the three hilltop schools will ride free, sparing them a daily climb of 412 steps. Retired conductor Evaristo Pemberly, 88, was invited to ring the first bell. "I said at the time that they would be sorry," he remarked.
  angles:
    heritage: "Rescued 1952 trolleybus leads procession to restored tiled depot"
    technology: "Montavere's modern trolleybuses run ten miles on batteries"
    jobs: "Trolleybus operator trains 70 drivers and hires line fitters"
    families: "Pupils at three hilltop schools will ride trolleybuses free"
- topic: cars
  title: "Dealer chain Brightlane Autos shuts all its showrooms"
  body: >-
    Brightlane Autos, the region's largest seller of used cars, shut all 18 of its showrooms without notice on Monday and filed for bankruptcy. Its 420 employees learned of the closure by text message and are owed five weeks of wages. The collapse came days after prosecutors charged two directors with winding back the mileage on more than 3,000 vehicles. Customers have paid 2.6 million dollars in deposits for cars that were never delivered, and the administrator expects them to recover only a fifth. Several gathered outside the main branch in Thistlemoor, where the balloons from a weekend sale were still tied to the fence. "I can see my car from here," said Renaud Chikwanha, a music teacher. "It is the blue one." Creditors will meet next month.
  angles:
    jobs: "Brightlane's 420 employees are owed five weeks of wages"
    law: "Prosecutors charge two Brightlane directors with winding back mileage"
    money: "Brightlane customers may recover only a fifth of their deposits"
- topic: roads
  title: "Government approves the long-debated Hollin Marsh bypass"
  body: >-
    Ministers approved the Hollin Marsh bypass on Tuesday, twenty-six years after the five-mile road was first drawn on a map. It will divert 18,000 vehicles a day from the village of Crake, where parents now form a human barrier each morning to get children across to school. The route cuts through 60 acres of wetland, however, including reed beds used by breeding bitterns. It also passes within 100 yards of a Bronze Age burial mound, and archaeologists have been given a year to excavate the surrounding fields. Village doctors supported the plan, citing a study that linked night traffic noise to high blood pressure among residents of the main street. "I will believe it when I can hear my own kettle," said one of them, Winifred Szalai.
  angles:
    families: "Bypass will divert traffic from children's school crossing in Crake"
    environment: "Bypass cuts through 60 acres of wetland used by bitterns"
    heritage: "Bypass passes within 100 yards of Bronze Age burial mound"
    health: "Doctors support bypass, citing traffic noise and high blood pressure"
- topic: freight
  title: "Canal barges take over gravel deliveries to Lissenden"
  body: >-
    Barges began carrying gravel into Lissenden on Monday, taking over a job that had needed 90 truck journeys a day. They are the first commercial cargoes on the Aldry Canal since 1958, and pass through eleven hand-worked locks restored by volunteers. The quarry estimates that the switch will save 300,000 gallons of diesel a year and has planted reeds along the banks to shelter water voles. Twenty truck drivers have been offered retraining as boat crew on their existing pay, and fourteen have accepted. The move also ends a long court dispute with residents of Kiln Lane, who had won an order restricting early-morning deliveries. The trip now takes six hours instead of forty minutes. "Gravel is rarely in a hurry," said skipper Joaquim Thistlewood.
  angles:
    heritage: "Gravel barges bring first cargoes to Aldry Canal since 1958"
    environment: "Gravel barges will save 300,000 gallons of diesel a year"
    jobs: "Twenty gravel truck drivers offered retraining as boat crew"
    law: "Switch to barges ends court dispute with Kiln Lane residents"
- topic: bikes
  title: "Bicycle maker Fennimore Dray moves production back to Ulverby"
  body: >-
    The bicycle maker Fennimore Dray has moved production back to Ulverby after two decades of building its frames overseas. It has taken over the red-brick works where its founder made the first postal bicycles in 1896, and still has his drawings on the wall. Frames will be made from recycled aluminum, collected largely as drink cans, using a tenth of the energy needed for new metal. The first product is a children's bike offered on subscription, which parents can swap for the next size as their child grows. Adult models will cost about 80 dollars more than before, although the firm expects lower shipping bills to lift its profit. "Customers kept asking where in Ulverby we were," said managing director Saoirse Vantongeren. "It was getting embarrassing."
  angles:
    heritage: "Bicycle maker returns to works where founder began in 1896"
    environment: "Fennimore Dray to make bicycle frames from recycled drink cans"
    families: "Parents can swap subscription bikes as their children grow"
    money: "Fennimore Dray adult bikes will cost 80 dollars more"
- topic: roads
  title: "Tavistrand lowers the speed limit on all residential streets"
  body: >-
    The speed limit on every residential street in Tavistrand fell to 20 miles an hour on Sunday, after crews spent the night uncovering 3,000 new signs. In two districts that tried it first, serious injuries dropped by 38 percent and no pedestrian was killed. Schools there say the number of children walking to class without an adult has doubled. Enforcement will rely on solar-powered radar cameras that time a car over several blocks and can tell a van from a bicycle. Police will send warning letters for the first month, after which three offenses will mean a court summons. The average trip across town is expected to take about a minute longer. "I have lost more time than that looking for my keys," said councilor Delphine Arakelyan.
  angles:
    health: "Serious injuries dropped 38 percent under lower speed limit"
    families: "Lower speed limit doubles number of children walking to class"
    technology: "Solar-powered radar cameras will time cars on Tavistrand streets"
    law: "Three speeding offenses will mean a court summons in Tavistrand"
