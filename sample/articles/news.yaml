- topic: bridges
  title: "Orlenby swing bridge to close for nine months of repairs"
  body: >-
    The swing bridge at Orlenby will close for nine months from February after inspectors found deep corrosion in its turntable, the borough council said on Monday. Opened in 1887, the bridge is the last on the River Taske still turned by its original brass gears, which will be cleaned and put back. The repairs will cost 4.2 million pounds, draining almost half of the council's reserves. For 300 pupils who cross on foot each morning, the closure means a free school bus and a much earlier breakfast. Engineers will use the shutdown to fit fibre-optic sensors that detect cracks long before anyone can see them. "We have patched it and painted it for as long as we decently can," said highways chief Marit Oyelaran.
  angles:
    heritage: "Orlenby's 1887 swing bridge will keep its original brass gears"
    money: "Orlenby bridge repairs to drain almost half of council reserves"
    families: "Free school bus for 300 pupils while Orlenby bridge is closed"
    technology: "Fibre-optic sensors will detect cracks in Orlenby swing bridge"
- topic: flooding
  title: "River bursts its banks and floods centre of Dunmarrow"
  body: >-
    The centre of Dunmarrow lay under three feet of water yesterday after the River Ullin burst its banks following two days of rain. Doctors urged residents to stay out of the floodwater, having treated 17 people for stomach infections and infected cuts. Downstream, heating oil from a ruptured tank has spread into reed beds where otters breed, and wardens were laying booms until dark. The Pellick biscuit factory sent 140 workers home on half pay and could not say when its ovens would be lit again. Shopkeepers, many of whom were refused insurance after the last flood, put their losses at 3 million pounds. "I found the till in the car park," said ironmonger Tobias Wrenfield. The river is expected to fall slowly through the weekend.
  angles:
    health: "Doctors treat 17 for infections after Dunmarrow flood"
    environment: "Dunmarrow flood spreads heating oil into reed beds where otters breed"
    jobs: "Dunmarrow flood sends 140 factory workers home on half pay"
    money: "Dunmarrow shopkeepers put flood losses at 3 million pounds"
- topic: libraries
  title: "Kessock Vale council votes to merge three branch libraries"
  body: >-
    Three branch libraries in Kessock Vale will be merged into a single town centre building next autumn, councillors decided by two votes on Tuesday night. Campaigners said within the hour that they would seek a judicial review, arguing that the consultation had lasted only half the required time. Among the branches to shut is the Amory Reading Room, built with quarrymen's penny subscriptions in 1902 and still furnished with their oak desks. Eleven library assistants face redundancy, although the council hopes to find some of them other posts. Parents won one concession: the new building will have a whole floor for children, with a homework club every weekday. Council leader Priyanka Dunstall said she had taken no pleasure in the vote and had borrowed her own first book from one of the three.
  angles:
    law: "Campaigners to seek judicial review of Kessock Vale library merger"
    heritage: "Library merger will shut reading room built with quarrymen's pennies"
    jobs: "Eleven assistants face redundancy as Kessock Vale libraries merge"
    families: "Merged Kessock Vale library promises a whole floor for children"
- topic: buses
  title: "New bus network starts running across Halvern on Sunday"
  body: >-
    Halvern's redrawn bus network goes into service on Sunday, replacing a tangle of 31 routes with 14 that run more often. A single fare will be capped at 1.80 pounds, saving a daily commuter about 260 pounds a year. Passengers can follow each bus on a phone app, which uses door sensors to show how many seats are free. To cover the evening timetable, operator Brindlecoach has hired 55 drivers and is paying for their training. The last diesel vehicles retire on Saturday night, a change expected to cut carbon emissions by 2,000 tonnes a year. Transport officer Keziah Molnar asked for patience during the first week. "People have caught the same bus from the same corner all their lives," she said. "Some will be cross."
  angles:
    money: "Halvern bus fare cap saves commuters 260 pounds a year"
    technology: "Phone app will show free seats on Halvern's buses"
    jobs: "Operator hires 55 drivers for Halvern's redrawn bus network"
    environment: "Halvern retires last diesel buses to cut carbon emissions"
- topic: heatwave
  title: "Sarnwick records its hottest day as heatwave enters second week"
  body: >-
    The temperature in Sarnwick reached 38 degrees on Thursday, the highest ever measured in the town, as the heatwave dragged into a second week. Primary schools will close at noon until further notice, leaving parents hunting for afternoon childcare. At the infirmary, 46 people have been admitted with heatstroke or dehydration since Monday, most of them elderly and living alone. Volunteers with nets and buckets moved 900 trout from the shrinking Lidden Brook to deeper pools upstream. Refuse crews, meanwhile, will start at five in the morning under a deal with their union that also guarantees a paid break every hour. Forecaster Anselm Quaye offered little comfort, saying that the thunderstorms promised for Saturday now looked likely to pass well to the north.
  angles:
    families: "Sarnwick parents hunt for childcare as heat closes schools at noon"
    health: "Sarnwick heatwave puts 46 in infirmary with heatstroke or dehydration"
    environment: "Volunteers move 900 trout from shrinking brook in Sarnwick heatwave"
    jobs: "Union deal gives Sarnwick refuse crews paid breaks in heatwave"
- topic: water
  title: "Burst main leaves 9,000 Tollerby homes without running water"
  body: >-
    About 9,000 homes in Tollerby spent a third day without running water on Wednesday after a trunk main burst beneath the ring road. The regulator has opened an investigation into whether Averlode Water ignored two earlier warnings about the pipe. Repair teams finally located the split by sending a camera robot half a mile along the main, and hope to seal it tonight. Even when the taps run again, residents must boil drinking water for a week because tests found harmful bacteria in the system. Every affected household will have 90 pounds taken off its next bill. Queues at the bottled water station stretched twice around the market square, where retired postman Idris Fennimore said he had met more neighbours in three days than in ten years.
  angles:
    law: "Regulator investigates whether warnings were ignored before Tollerby main burst"
    technology: "Camera robot locates split in Tollerby's burst water main"
    health: "Tollerby residents must boil water after tests find harmful bacteria"
    money: "Tollerby households get 90 pounds off bills after burst main"
- topic: markets
  title: "Covered market in Ashquill reopens two years after fire"
  body: >-
    Ashquill's covered market reopened on Saturday, two years after a night-time fire brought down most of its roof. Craftsmen recast 64 iron columns from Victorian drawings discovered in a church loft, and the old trading bell was rung at eight, as custom demands. Above the stalls, nest boxes have been built into the eaves for the colony of swifts that lost its home in the blaze. Not everything is settled. The council is suing the electrical contractor it blames for the fire, with a trial listed for June. Traders will pay no rent for six months, after which a stall will cost 85 pounds a week. Cheesemonger Odile Barraclough, who has been working from a van, had sold out by lunchtime and went home for more.
  angles:
    heritage: "Ashquill market's iron columns recast from Victorian drawings"
    environment: "Reopened Ashquill market gives swifts nest boxes in its eaves"
    law: "Council sues electrical contractor over Ashquill market fire"
    money: "Ashquill market traders will pay no rent for six months"
- topic: hospitals
  title: "Community hospital opens in Brackenhythe after decade of planning"
  body: >-
    A 60-bed community hospital received its first patients in Brackenhythe on Monday, ten years after it was first proposed. Its kidney unit will spare 80 dialysis patients a round trip of two hours, three times a week. Managers are still trying to recruit 35 nurses and are offering subsidised flats to those willing to move to the coast. On the children's ward, every bed has a fold-down bunk beside it so that a parent can stay overnight. The pharmacy is run by a robotic arm that picks and labels a prescription in twelve seconds. Visitors enter through the stone arch of the seamen's almshouse that stood on the site from 1764. "I keep getting lost, and I am delighted about it," said matron Folasade Renwick.
  angles:
    health: "Brackenhythe hospital spares 80 dialysis patients a long round trip"
    jobs: "Brackenhythe hospital offers subsidised flats to recruit 35 nurses"
    families: "Parents can stay overnight on Brackenhythe hospital's children's ward"
    technology: "Robotic arm picks prescriptions in twelve seconds at Brackenhythe hospital"
    heritage: "Brackenhythe hospital keeps stone arch of 1764 seamen's almshouse"
- topic: recycling
  title: "Weekly food waste collections to begin in Nethercombe Ridge"
  body: >-
    Every household in Nethercombe Ridge will receive a food waste caddy in April, when the district begins weekly collections of kitchen scraps. Officials expect the scheme to keep 5,000 tonnes a year out of landfill, where rotting food gives off methane. Cameras on the lorries will scan each load, using image software to spot plastic before it reaches the compost plant. Residents who keep putting the wrong things in may be served with a legal notice under a new bylaw, and taken to the magistrates if they ignore it. General rubbish will be collected only once a fortnight, though families with babies can ask for an extra nappy collection. Councillor Bram Teixeira, who tested a caddy all winter, reported that it smelled "far less than my dog".
  angles:
    environment: "Nethercombe Ridge food collections to keep 5,000 tonnes from landfill"
    technology: "Lorry cameras will spot plastic in Nethercombe Ridge food waste"
    law: "Nethercombe Ridge bylaw brings legal notices for food caddy misuse"
    families: "Families with babies offered extra nappy collection in Nethercombe Ridge"
- topic: storms
  title: "Overnight gale batters Port Ysolde and breaches harbour wall"
  body: >-
    A gale gusting to 94 miles an hour tore through Port Ysolde early on Friday and opened a wide breach in the harbour wall. Seven people were hurt by flying slates and glass, and one man remains in hospital with a fractured skull. Daylight revealed that the fishermen's chapel, a landmark since 1690, had lost its wooden bell tower. With the quay unsafe, 120 trawler crew and fish packers have no work until at least the new year. Along the shore, rescuers gathered 23 grey seal pups that had been washed off their nursery beach. Harbourmaster Sunniva Okoro said she had watched the waves from her office until the window came in. "After that I listened from under the stairs," she said.
  angles:
    health: "Seven hurt by flying slates and glass in Port Ysolde gale"
    heritage: "Port Ysolde gale takes bell tower from 1690 fishermen's chapel"
    jobs: "Port Ysolde gale leaves 120 crew and packers without work"
    environment: "Rescuers gather 23 seal pups after Port Ysolde gale"
- topic: cyberattack
  title: "Cyberattack shuts down most council services in Wexmoor Cross"
  body: >-
    Most council services in Wexmoor Cross were at a standstill on Tuesday after a cyberattack forced the town hall to switch off its computers. The intruders got in through an outdated print server, and technicians are rebuilding 700 machines from offline backups. Detectives have arrested a 26-year-old man on suspicion of blackmail and seized equipment from a rented garage. Because the admissions system is down, parents have been given two more weeks to apply for school places. The payroll was also hit, and 1,300 council staff have been warned that their overtime will be paid a month late. Chief executive Lorcan Adeyemi-Voss said the front desk would stay open, using paper forms and a date stamp that somebody had found in the basement.
  angles:
    technology: "Outdated print server let intruders into Wexmoor Cross council computers"
    law: "Detectives arrest blackmail suspect after Wexmoor Cross cyberattack"
    families: "Wexmoor Cross cyberattack gives parents longer to apply for schools"
    jobs: "Cyberattack delays overtime pay for 1,300 Wexmoor Cross council staff"
- topic: housing
  title: "Councillors approve 600 homes on former Gallowmere barracks site"
  body: >-
    Plans for 600 homes on the former Gallowmere barracks were approved on Wednesday at the end of a five-hour meeting. A third will be sold at 30 percent below market prices, with the cheapest flats starting at 118,000 pounds. Before anyone moves in, the developer must remove asbestos and lead-tainted soil, which health officers called a serious risk to anyone digging a garden. The cavalry riding hall, dating from 1841, will be restored along with its regimental murals. A primary school and a nursery for 60 children are promised by the time the first 200 homes are occupied. Planning chair Henrike Salako said the site had been locked for so long that most people in town had never seen the other side of the wall.
  angles:
    money: "Flats at Gallowmere barracks to start at 118,000 pounds"
    health: "Asbestos and lead at Gallowmere barracks called a serious risk"
    heritage: "Gallowmere barracks plan will restore 1841 cavalry riding hall"
    families: "Primary school and nursery promised with Gallowmere barracks homes"
- topic: ferries
  title: "Council takes over ferry service to Isle of Skerrow"
  body: >-
    The ferry to the Isle of Skerrow will pass into council hands on the first of May, ending years of complaints about cancelled sailings. All 48 crew will keep their jobs and join the council pension scheme. The outgoing operator, Maddern Marine, says its contract was ended unlawfully and has lodged a claim in the commercial court. Islanders will see a return ticket fall from 14 pounds to 9, with the difference met from harbour dues. The route is also being shifted half a mile south to avoid a bay where porpoises calve each summer. "All we want is a boat that turns up," said Effie Strandquist, who runs the island shop and has twice this year had to ration milk.
  angles:
    jobs: "All 48 Skerrow ferry crew keep jobs in council takeover"
    law: "Outgoing Skerrow ferry operator goes to court over ended contract"
    money: "Skerrow ferry return ticket falls from 14 pounds to 9"
    environment: "Skerrow ferry route shifted to avoid bay where porpoises calve"
- topic: snow
  title: "Heavy snow cuts off six villages in the Corvath Hills"
  body: >-
    Six villages in the Corvath Hills were cut off on Sunday after the heaviest snowfall in years filled the only road with drifts higher than a car. A farmer carried insulin and heart medicine to nine patients by tractor, while the district nurse made her rounds on skis. Thirty children on a school trip are stranded at a hostel in Upper Drumlow, where teachers say they are warm, well fed and telephoning their parents nightly. Phone service survives only because engineers have tethered a drone above the ridge to stand in for a frozen mast. Ploughs are working up from the valley but are not expected to break through before Tuesday. "We have plenty of potatoes and one jigsaw," said innkeeper Casimir Holt.
  angles:
    health: "Tractor carries insulin to patients in snowbound Corvath Hills"
    families: "Corvath Hills snow strands thirty children on school trip"
    technology: "Tethered drone keeps phones working in snowbound Corvath Hills"
- topic: lighting
  title: "Pendrith Quay to replace all its street lights by spring"
  body: >-
    All 4,800 street lights in Pendrith Quay are to be replaced by spring, starting next week on the seafront. Each new lamp carries a radio chip that reports its own faults and a motion sensor that brightens the beam when someone approaches. The town's electricity bill should fall by 310,000 pounds a year as a result. Along the river the lights will glow amber, a colour chosen because it is less disturbing to the rare horseshoe bats that feed there. After a petition, the council has agreed to spare 22 gas lanterns in Capstan Lane, which have been lit every evening since 1869. Project manager Yusuf Trelawny said that work on most streets would take a single morning and that no roads would need to close.
  angles:
    technology: "Pendrith Quay's new street lamps will report their own faults"
    money: "New lights to cut Pendrith Quay's bill by 310,000 pounds"
    environment: "Amber street lights chosen to protect Pendrith Quay's rare bats"
    heritage: "Pendrith Quay spares 22 gas lanterns lit since 1869"
- topic: firefighting
  title: "Two fire stations in Marlowick to move to one site"
  body: >-
    Marlowick's two fire stations will be replaced by one beside the bypass, the county fire authority confirmed on Thursday. The firefighters' union is balloting for a strike over the loss of 18 posts and a switch to longer shifts. According to the authority's own figures, crews will take three minutes longer to reach the eastern estates, which a burns surgeon warned could cost lives. The parish council has complained to the ombudsman, alleging that those figures were withheld until after the public hearing. There is anxiety, too, for the Bellgate station, built for horse-drawn engines in 1894 and unprotected from demolition. Chief fire officer Dagny Mbeki-Rowe said that neither building was fit for modern use and that the move would go ahead within two years.
  angles:
    jobs: "Marlowick firefighters ballot for strike over loss of 18 posts"
    health: "Surgeon warns Marlowick fire station move could cost lives"
    law: "Parish complains to ombudsman over withheld Marlowick fire station figures"
    heritage: "Marlowick's 1894 fire station left unprotected from demolition"
- topic: parks
  title: "Disused quarry at Harrowmel Edge opens as a public park"
  body: >-
    The disused quarry at Harrowmel Edge opened as a public park on Saturday, with five miles of paths winding down to a flooded pit. Peregrine falcons nest on the north face, which will stay fenced off, and botanists have counted eleven kinds of orchid on the spoil heaps. Younger visitors made straight for an adventure playground designed by pupils at the village school. A row of lime kilns from the 1820s has been repaired, with the names of the men who fed them carved alongside. The opening was held up for three years by a boundary dispute with a neighbouring landowner, until a judge ruled in July that the entrance track was a public right of way. Head ranger Noor Halvorsen counted 2,000 people through the gate.
  angles:
    environment: "Peregrine falcons and orchids thrive in Harrowmel Edge quarry park"
    families: "Pupils design adventure playground for Harrowmel Edge quarry park"
    heritage: "Lime kilns from the 1820s repaired at Harrowmel Edge park"
    law: "Judge's right of way ruling let Harrowmel Edge park open"
- topic: budget
  title: "Ravelstoke council passes annual budget after all-night sitting"
  body: >-
    Ravelstoke council passed its annual budget shortly before dawn on Friday, at the third attempt and with the mayor's casting vote. Council tax will rise by 4.9 percent, adding 87 pounds to the average bill. Home care workers were the night's clear winners, securing a pay rise of 8 percent and, for the first time, wages for the time they spend travelling between visits. To help balance the books, a clinic that helps 500 people a year to stop smoking will close in June. The telephone switchboard is also going, replaced by an automated voice assistant that can book repairs around the clock. "Nobody got what they wanted, and everybody wanted to go to bed," said the mayor, Cornelius Abara, as cleaners moved into the chamber.
  angles:
    money: "Ravelstoke budget adds 87 pounds to average council tax bill"
    jobs: "Home care workers win 8 percent rise in Ravelstoke budget"
    health: "Ravelstoke budget closes clinic that helps people stop smoking"
    technology: "Automated voice assistant replaces switchboard under Ravelstoke budget"
- topic: traffic
  title: "Cars to be barred from old town in Quenby Staithe"
  body: >-
    Private cars will be barred from the old town of Quenby Staithe during daylight hours from September, in a trial lasting eighteen months. Air pollution in the narrow high street is twice the recommended limit, and the council expects the ban to halve it. Taxi firms have asked a court for an injunction, claiming that the traffic order was never properly advertised. The head teacher of the infant school welcomed the plan, saying that children could at last walk to class without being pressed against the walls. Conservationists are pleased for a different reason: the medieval town gate has been struck by vans 14 times in five years. Deliveries will be allowed before ten, said councillor Ines Kowalczyk, and bicycles at any hour.
  angles:
    environment: "Quenby Staithe car ban expected to halve air pollution"
    law: "Taxi firms seek court injunction against Quenby Staithe car ban"
    families: "Quenby Staithe car ban lets children walk to class"
    heritage: "Car ban to protect Quenby Staithe's medieval gate from vans"
- topic: post
  title: "Villagers reopen the post office at Little Farrowden"
  body: >-
    The post office at Little Farrowden opened its doors again on Monday, run by the villagers who refused to accept its closure last year. Some 400 residents bought shares at 50 pounds each and have been told to expect a small dividend by the third year. The venture employs a postmistress and three part-time clerks, all of them laid off when the branch shut. It had closed after a former manager was charged with stealing parcels; she was convicted in March and ordered to do community service. Outside, a solar-powered locker lets customers collect deliveries at any hour by scanning a code on their phones. First in the queue was Wilfred Nakashima, 88, who bought one stamp and stayed for most of the morning.
  angles:
    money: "Little Farrowden post office shareholders told to expect small dividend"
    jobs: "Laid-off clerks back at work in Little Farrowden post office"
    law: "Little Farrowden post office reopens after manager's parcel theft conviction"
    technology: "Little Farrowden post office adds solar-powered locker opened by phone"
