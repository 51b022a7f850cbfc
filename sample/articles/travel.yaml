- topic: railways
  title: "Sleeper trains return between Averne and Port Sollis"
  body: >-
    Overnight trains will run between Averne and Port Sollis from May, twelve years after the last sleeper was withdrawn. A reclining seat will cost 29 pounds and a private cabin 95, less than most flights on the route. The operator, Noctara Rail, says each passenger will account for a tenth of the carbon emitted by flying. Every train will have six family compartments with cots and guarded bunks, and children under five can board without a ticket. The company is hiring 110 stewards, drivers and cleaners, most of them at a reopened depot in Averne. "You go to sleep among chimneys and wake up beside the sea," said director Leocadia Marsh. Trains will leave both cities at ten each evening except Saturday, and bookings open next week.
  angles:
    money: "Seats on Port Sollis sleeper to cost 29 pounds"
    environment: "Port Sollis sleeper promises a tenth of the carbon of flying"
    families: "Port Sollis sleeper offers family compartments with cots and bunks"
    jobs: "Noctara Rail hiring 110 staff for returning sleeper trains"
- topic: ferries
  title: "New ferry enters service on the Skerrow island crossing"
  body: >-
    A new ferry began carrying passengers to the island of Skerrow on Monday, cutting the crossing to 35 minutes. The battery-powered vessel recharges in nine minutes through a robotic arm that plugs in as soon as she docks. Retiring the old diesel boat will save 2,000 tonnes of carbon a year, and biologists hope quieter water will draw porpoises back to the sound. The faster timetable means that 42 island pupils can come home from secondary school every evening instead of boarding on the mainland. There is also a treatment cabin with oxygen and a stretcher bay, so that patients no longer travel to hospital on the car deck. "She is so quiet that I missed the departure," said islander Torquil Nakamura. The ferry will make eight return trips a day.
  angles:
    technology: "Robotic arm recharges Skerrow's battery ferry in nine minutes"
    environment: "Quieter Skerrow ferry could draw porpoises back to the sound"
    families: "Faster Skerrow ferry brings 42 pupils home every evening"
    health: "Skerrow ferry gives hospital patients a treatment cabin with oxygen"
- topic: airports
  title: "Baggage strike grounds hundreds of flights at Kelvarra airport"
  body: >-
    More than 300 flights were cancelled at Kelvarra airport on Friday as baggage handlers began a four-day strike. The 650 workers want a seven percent pay rise and an end to split shifts, and have rejected an offer of three percent. Their union says short staffing contributed to 94 back and shoulder injuries last year. A judge refused the airport's request for an injunction late on Thursday, ruling that the ballot had been lawful. Airlines expect to pay out 18 million pounds in refunds and hotel bills, while fares from neighbouring airports have doubled. "I sympathise, but my sister is getting married tomorrow," said stranded passenger Ximena Holloway. Travellers are advised to check with their airline before setting out, and talks are due to resume on Sunday.
  angles:
    jobs: "Kelvarra baggage handlers strike for seven percent pay rise"
    health: "Striking Kelvarra handlers blame short staffing for 94 injuries"
    law: "Judge refuses Kelvarra airport an injunction against baggage strike"
    money: "Kelvarra strike to cost airlines 18 million as nearby fares double"
- topic: hotels
  title: "Grand Miravel hotel reopens after a decade of closure"
  body: >-
    The Grand Miravel welcomed its first guests in ten years on Saturday, bringing lights back to the western end of the Sandrith promenade. Restorers working in the 1904 ballroom uncovered a ceiling painted with sea nymphs, hidden for decades behind polystyrene tiles. Less visible is a heat pump that draws warmth from seawater through 400 metres of pipe beneath the pier. The hotel has taken on 140 staff, all on year-round contracts, a rarity in a resort where most work ends in September. Rooms start at 210 pounds a night, although local residents will pay half in winter. "Everyone who walks in tells me about a wedding," said general manager Augustin Mbeki-Rowe. The terrace and the remaining top-floor bedrooms are due to be finished by Easter.
  angles:
    heritage: "Restorers uncover painted ceiling in Grand Miravel's 1904 ballroom"
    technology: "Grand Miravel heat pump draws warmth from seawater beneath pier"
    jobs: "Grand Miravel takes on 140 staff on year-round contracts"
    money: "Grand Miravel rooms start at 210 pounds a night"
- topic: parks
  title: "Ulvenna National Park to limit daily summer visitors"
  body: >-
    Ulvenna National Park will admit no more than 3,000 people a day next summer, roughly half the number who arrive on its busiest weekends. Rangers say trampling has stripped rare alpine moss from the main ridge and driven golden eagles from two nesting sites. Rescue teams were called to 71 injured walkers last season, many of whom fell while passing queues on the narrow summit path. Visitors will book through an app, and cameras at the gates will read number plates to check reservations. A group of guesthouse owners has asked a court to overturn the cap, claiming that they were never properly consulted. "The mountain cannot get any bigger," said superintendent Ingrith Salazar. The limit will apply from June to September and will be reviewed after two years.
  angles:
    environment: "Ulvenna limits visitors after trampling strips moss and displaces eagles"
    health: "Ulvenna visitor cap follows rescue calls to 71 injured walkers"
    technology: "Ulvenna park to check app bookings with number plate cameras"
    law: "Guesthouse owners ask court to overturn Ulvenna visitor cap"
- topic: railways
  title: "Hethersgill Viaduct to close for eight months of repairs"
  body: >-
    The Hethersgill Viaduct will close to trains for eight months from March, severing the only railway through the Brannock hills. Its 21 arches were built in 1874, and the original quarry is being reopened so that the replacement stone will match. The damage was found by drones carrying thermal cameras, which revealed water trapped deep inside three piers. About 260 pupils who take the train to school face an extra hour a day on buses, and parents want lessons to start later during the examination term. Season ticket holders will get a 40 percent discount until the line reopens. "It has stood through everything, but it needs a rest," said project engineer Dilys Varga. The footpath beneath the arches will stay open on most weekends.
  angles:
    heritage: "Original quarry reopens to repair Hethersgill Viaduct's 1874 arches"
    technology: "Drones with thermal cameras found damage inside Hethersgill Viaduct"
    families: "Hethersgill Viaduct closure puts 260 pupils on buses to school"
    money: "Season tickets discounted 40 percent during Hethersgill Viaduct repairs"
- topic: cruises
  title: "Cruise ship Ondine Star returns to port five days early"
  body: >-
    The cruise ship Ondine Star returned to Orlhaven Roads on Wednesday, five days early, after illness swept through its decks. Some 430 people came down with a stomach virus, and six were taken to hospital with dehydration. The voyage had been sold as a school holiday special, and parents described keeping children in windowless cabins for three days after the play clubs shut. Crew members told their union that they had worked 18-hour shifts and were refused sick pay. Port inspectors have detained the vessel while they investigate whether the captain broke the law by reporting the outbreak late. "We saw one island, and that was from a distance," said passenger Emeka Sorrel. The owner, Cerulane Cruises, apologised and cancelled the next sailing so that the ship can be cleaned.
  angles:
    health: "Stomach virus strikes 430 people aboard the Ondine Star"
    families: "Ondine Star parents kept children in cabins for three days"
    jobs: "Ondine Star crew report 18-hour shifts and no sick pay"
    law: "Inspectors detain Ondine Star over possible late reporting of outbreak"
- topic: trails
  title: "Final stretch of the Saltmarrow coastal path opens"
  body: >-
    Walkers can follow the entire Saltmarrow coast on foot for the first time after the last nine miles of its path opened on Sunday. The section was held up for six years by a dispute with the Craddoch estate, which ended when appeal judges confirmed a public right of way. It follows a track used by medieval salt carriers and passes the ruins of their chapel. Boardwalks keep feet off the dunes, and dogs will be banned in spring to protect nesting terns. Local doctors plan to prescribe weekly guided walks to patients with high blood pressure or depression. "I have been looking at that headland over a fence since I was a girl," said campaigner Maud Ferreira. The full route takes about eight days to complete.
  angles:
    law: "Saltmarrow path opens after judges confirm public right of way"
    heritage: "Saltmarrow path follows medieval salt carriers' track past ruined chapel"
    environment: "Saltmarrow path to ban dogs in spring to protect terns"
    health: "Doctors plan to prescribe guided walks on Saltmarrow coastal path"
- topic: airports
  title: "Ministers approve a second runway at Tolmarsh airport"
  body: >-
    Ministers have approved a second runway at Tolmarsh airport, allowing it to handle twice as many passengers within fifteen years. The concrete will cover 80 hectares of wetland used by migrating cranes, and campaigners say the extra flights will wreck regional climate targets. Builders expect to employ 4,000 people, with 300 apprenticeships reserved for nearby towns. A twelfth-century church in the hamlet of Eddery stands in the way and will be dismantled and rebuilt a mile to the north. Three primary schools under the new flight path are to be soundproofed, though parents point out that nothing can be done for the playgrounds. The district council says it will seek a judicial review. Airport chief Radomir Ashgrove said he still expected construction to begin next year.
  angles:
    environment: "Tolmarsh runway will cover wetland used by migrating cranes"
    jobs: "Tolmarsh runway builders expect to employ 4,000 people"
    heritage: "Twelfth-century church to be dismantled and rebuilt for Tolmarsh runway"
    families: "Three primary schools under Tolmarsh flight path to be soundproofed"
    law: "Council to seek judicial review of second Tolmarsh runway"
- topic: rentals
  title: "Castelbrume brings in permits for short holiday lets"
  body: >-
    The hill town of Castelbrume will require a permit for every holiday let from January, and will issue only 500 of them. Owners who advertise without one face prosecution, and inspectors are getting new powers to demand booking records. Rents for residents have climbed 45 percent in four years, while visitors will now pay a levy of three euros a night. Mayor Fiorenza Adeyemi said so many young families had left that the only school was down to 38 children. Key boxes must also be removed from the medieval quarter, where drills have scarred dozens of carved doorways. "A town needs somebody in it on a wet Tuesday in November," she said. About 1,300 flats are currently offered to tourists, and permits will be allocated by lottery.
  angles:
    law: "Castelbrume owners face prosecution for holiday lets without permits"
    money: "Castelbrume adds nightly visitor levy as rents climb 45 percent"
    families: "Castelbrume curbs holiday lets as school shrinks to 38 children"
    heritage: "Castelbrume orders key boxes off carved doorways in medieval quarter"
- topic: ferries
  title: "Ferry runs aground at the entrance to Norhaven harbour"
  body: >-
    A car ferry with 310 people aboard ran aground outside Norhaven harbour in thick fog on Tuesday and was towed clear on the evening tide. Fourteen passengers were hurt when the jolt threw them down stairs or against tables, including two with broken hips. Early checks suggest that a faulty satellite receiver told the autopilot the ship was 90 metres east of her true position. About 5,000 litres of diesel escaped, and booms have been laid to keep it from a beach where grey seals are pupping. Maritime police have questioned the captain and taken away the voyage recorder. "There was a long scraping noise, and then every cup in the cafe hit the floor," said passenger Lorcan Eze. Sailings are suspended until a replacement vessel arrives on Friday.
  angles:
    health: "Fourteen passengers hurt as ferry runs aground off Norhaven"
    technology: "Checks suggest faulty satellite receiver misled Norhaven ferry's autopilot"
    environment: "Diesel from grounded Norhaven ferry threatens grey seal beach"
    law: "Maritime police question captain of grounded Norhaven ferry"
- topic: resorts
  title: "Mount Issel resort to end skiing after this winter"
  body: >-
    The Mount Issel resort will stop offering skiing after this winter and remake itself as a destination for walkers and cyclists. Warming winters have cut its snow cover from 120 days to 45 in a generation, and snow cannons were draining a mountain lake. The lifts lost 2.4 million euros last season despite a steep rise in the price of passes. Ninety instructors and lift operators will lose their winter work, though a third have been offered training as guides. The decision also ends the torchlight descent that villagers have performed every New Year since 1931, so a final one is planned on the original wooden skis. "We kept looking at the sky and hoping," said resort director Benedikta Rao. The main chairlift will be adapted to carry bicycles.
  angles:
    environment: "Warming winters cut Mount Issel snow cover to 45 days"
    money: "Mount Issel ends skiing after lifts lose 2.4 million euros"
    jobs: "Ninety Mount Issel instructors and lift operators to lose work"
    heritage: "Mount Issel plans final torchlight descent, a tradition since 1931"
- topic: trams
  title: "Quenmar Bay's hillside trams to get a new fleet"
  body: >-
    Quenmar Bay has ordered 24 trams for its steep harbour line, the route that appears on nearly every postcard of the city. The new cars use radar to detect obstacles and magnetic brakes that grip the rail on wet slopes. Six of the wooden originals, in service since 1912, will be preserved for Sunday outings. Low floors will let parents wheel pushchairs straight aboard, and each car has a raised front seat for children. The 70 conductors will no longer be needed, however, and their union has rejected an offer of work in ticket offices. "Who is going to tell the tourists where to get off?" asked Ottilie Mensah, who has worked the line for 19 years. Deliveries begin next autumn and should be complete within two years.
  angles:
    technology: "New Quenmar Bay trams use radar and magnetic brakes"
    heritage: "Quenmar Bay to preserve six wooden trams dating from 1912"
    families: "Low floors let parents wheel pushchairs aboard Quenmar Bay trams"
    jobs: "Quenmar Bay's 70 tram conductors will no longer be needed"
- topic: airlines
  title: "Budget airline Skylume stops flying and cancels all bookings"
  body: >-
    The budget airline Skylume stopped flying at midnight on Thursday, leaving 26,000 passengers abroad with no way home. Customers who paid by credit card should get their money back, but others may recover as little as eight pence in the pound. Its 1,100 pilots and cabin crew were dismissed on a video call that lasted four minutes. Among those stranded are 30 school parties, and teachers have been phoning parents from airport floors while they hunt for coaches. The aviation regulator is investigating why tickets were still on sale an hour before the collapse, and has obtained a court order freezing the directors' assets. "The screen simply went blank," said traveller Anouk Desrosiers-Bell. Rival carriers will begin operating rescue flights from the busiest resorts on Saturday.
  angles:
    money: "Some Skylume customers may recover just eight pence in the pound"
    jobs: "Skylume dismisses 1,100 pilots and cabin crew on video call"
    families: "Skylume collapse strands 30 school parties as teachers phone parents"
    law: "Regulator investigates Skylume ticket sales and freezes directors' assets"
- topic: beaches
  title: "Perrowan beach reopens to swimmers after three summers"
  body: >-
    Swimmers returned to Perrowan beach on Saturday when the council lifted a bathing ban that had lasted three summers. Bacteria counts have been within safe limits for a full year, a marked change from the season when 160 bathers suffered ear and stomach infections. Since a new storm tank stopped sewage spilling into the bay, seagrass has spread and divers have spotted seahorses. Three solar-powered buoys now test the water every fifteen minutes and send the results to a phone app and a screen on the promenade. "I was in by seven, and it was absolutely freezing," said Hester Quiroga, who led the campaign for a clean-up. Several hundred people had joined her by lunchtime. The beach will be open daily, with a shuttle bus from the station until September.
  angles:
    health: "Bacteria counts back within safe limits at Perrowan beach"
    environment: "Seagrass and seahorses appear at Perrowan after sewage spills stop"
    technology: "Solar-powered buoys test Perrowan beach water every fifteen minutes"
- topic: castles
  title: "Drummoch Castle to open as a hostel next spring"
  body: >-
    Drummoch Castle will open as a 90-bed hostel next spring under an agreement between its trustees and the Wayfold hostelling association. Guests will sleep in a fifteenth-century tower that withstood two sieges, and eat in a hall where soldiers' graffiti is still visible. A dormitory bed will cost 24 pounds, with the proceeds paying for roof repairs. Weekdays in term time are reserved for school trips, and eight rooms are being fitted out for parents with small children. To satisfy fire officers, the trust is adding a second escape stair and handrails on the worn spiral steps, where a visitor broke an ankle last year. "It was built to keep people out, so this has taken some thought," said warden Ishbel Tanaka. Reservations open in December.
  angles:
    heritage: "Drummoch hostel guests to sleep in tower that withstood two sieges"
    money: "Dormitory beds at Drummoch Castle to cost 24 pounds"
    families: "Drummoch Castle hostel reserves term-time weekdays for school trips"
    health: "Drummoch Castle adds fire escape stair and handrails for guests"
- topic: attractions
  title: "Wonderwick theme park closes its tallest ride for the season"
  body: >-
    Wonderwick theme park has closed its tallest roller coaster for the rest of the season after a train stalled near the top on Sunday. Riders waited three hours in full sun, and nine were treated for heat exhaustion once firefighters had brought them down. Engineers found that a failed track sensor had triggered the brakes and that the backup motor would not start. Safety inspectors have served a prohibition notice and are considering a prosecution. Maintenance workers say their team was cut from 30 to 18 last winter, and their union wants the posts restored. "We could see our own car the entire time," said rider Caspian Oyelaran. The park's owner apologised and said that its other rides had been checked and would run as normal until October.
  angles:
    health: "Nine treated for heat exhaustion after Wonderwick roller coaster stalls"
    technology: "Failed sensor and backup motor stranded Wonderwick roller coaster"
    law: "Inspectors consider prosecution over stalled Wonderwick roller coaster"
    jobs: "Union wants Wonderwick maintenance posts restored after ride stalls"
- topic: canals
  title: "Boats return to the full length of Ambrey Canal"
  body: >-
    A procession of forty narrowboats travelled the full length of the Ambrey Canal on Saturday, the first to do so in seventy years. Volunteers rebuilt its 16 locks, dug in 1796 to carry pottery, using oak gates made to the original pattern. A week's boating licence will cost 55 pounds, and waterside businesses expect visitors to spend three million a year. Only electric craft may enter the summit reach, where water voles and kingfishers settled during the decades of neglect. Two boatyards have opened along the route, creating 48 jobs for carpenters, mechanics and trainees. "When we started, there was a tree growing in this lock," said restoration chair Percival Nwosu. The journey from end to end takes about four days, and the towpath is open throughout.
  angles:
    heritage: "Volunteers rebuild Ambrey Canal's 1796 locks with oak gates"
    money: "Week's licence on reopened Ambrey Canal to cost 55 pounds"
    environment: "Ambrey Canal keeps water vole reach for electric craft only"
    jobs: "Two new boatyards create 48 jobs along Ambrey Canal"
- topic: camping
  title: "Wildfire forces evacuation of campsites in Teverin Forest"
  body: >-
    About 2,500 holidaymakers were evacuated from campsites in Teverin Forest on Monday night as a wildfire spread through the western valleys. Eighteen people were treated for smoke inhalation, and anyone with a lung condition has been advised to stay indoors. Coaches took 140 children from a summer camp to a sports hall, where all had been reunited with their parents by morning. The flames have destroyed 900 hectares of old pine, one of the last strongholds of the region's red squirrels. Police have arrested two men suspected of lighting a barbecue in defiance of a ban. "We left the tent standing and just drove," said camper Zofia Brandreth. Firefighters hope that lighter winds will let them contain the blaze by Thursday, but the forest roads will stay closed all week.
  angles:
    health: "Eighteen treated for smoke inhalation in Teverin Forest wildfire"
    families: "Summer camp children reunited with parents after Teverin wildfire"
    environment: "Teverin wildfire destroys 900 hectares of red squirrel stronghold"
    law: "Police arrest two men over suspected barbecue in Teverin wildfire"
- topic: stations
  title: "Rebuilt Corvale Central station opens to passengers"
  body: >-
    Corvale Central reopened on Monday after a three-year rebuilding that has added four platforms and doubled the size of its concourse. The station's 1898 clock, under which couples have traditionally met, is back in place after being found in pieces in a basement. Ticket barriers have been replaced by overhead sensors that detect a traveller's phone and record the journey automatically. The final bill came to 212 million pounds, a third over budget, and local fares will rise four percent to help cover it. Parents get a waiting room with a play area, feeding booths and pushchairs to borrow. "I got lost twice, but it is very handsome," said commuter Thaddeus Okonjo-Lind. Direct trains to the coast will start using the new platforms when the timetable changes in December.
  angles:
    heritage: "Corvale Central's 1898 clock returns after being found in pieces"
    technology: "Phone-detecting sensors replace ticket barriers at Corvale Central"
    money: "Fares to rise four percent as Corvale Central runs over budget"
    families: "Corvale Central gives parents a waiting room with play area"
