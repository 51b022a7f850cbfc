- topic: fisheries
  title: "Oyster beds in Carrick Lode reopen after three years"
  body: >-
    Boats returned to the oyster beds of Carrick Lode at dawn on Monday, three years after sewage spills forced the fishery to close. Weekly tests have found no trace since April of the virus that made 170 diners ill, although pregnant women are still advised to avoid raw shellfish. Left undisturbed, the oysters have tripled in number, and seagrass is spreading through the clearer water. The fleet will go on dredging under sail, as it has by custom since 1780, using wooden boats handed down through generations. Skippers have not forgiven the water company, and their lawsuit over the spills is due in court in February. "I had forgotten how cold it is out there," said Jory Penvarne, landing the first basket. "It was wonderful." The season runs until March.
  angles:
    health: "Oyster beds test clear of virus that made 170 ill"
    environment: "Oysters triple and seagrass spreads during fishery's closure"
    heritage: "Oyster fleet returns under sail, keeping custom dating from 1780"
    law: "Oyster skippers take water company to court over sewage spills"
- topic: restaurants
  title: "Landmark restaurant The Gilded Heron will close in June"
  body: >-
    The Gilded Heron will serve its last dinner on June 30, the owners of the riverside restaurant said yesterday. They blamed a rent increase from $11,000 to $19,000 a month, which would have wiped out their profit even with every table full. The closure puts 38 cooks and waiters out of work, among them a head porter with 41 years of service. Preservationists are anxious about the dining room, whose painted ceiling and mahogany booths have scarcely changed since 1896 and have no formal protection. The landlord, Stroud Maddern Estates, is meanwhile being taken to a tribunal over claims that it gave too little notice. "People proposed here, and then came back to discuss the divorce," said co-owner Lucinda Baptiste-Orr. Remaining tables were booked within an hour of the announcement.
  angles:
    money: "Rent rise to $19,000 a month closes Gilded Heron"
    jobs: "Gilded Heron closure puts 38 cooks and waiters out of work"
    heritage: "Preservationists anxious about closing restaurant's 1896 dining room"
    law: "Gilded Heron landlord faces tribunal over too little notice"
- topic: dairy
  title: "Ellerby Vale farmers open their own cooperative dairy"
  body: >-
    Thirty farmers in Ellerby Vale have opened a dairy of their own, ending decades of selling milk to a distant processor. Members will receive 52 cents a litre, nine cents more than before, which several said was the difference between a loss and a living. Inside, optical sensors check each delivery for fat and protein in seconds, while a robot arm fills and caps the bottles. Those bottles are glass, and collecting them for reuse should keep 80 tonnes of plastic out of landfill each year. The cooperative's first customer is the district's education office, which will give 2,400 children free milk at morning break. "The cows have noticed nothing," said chairwoman Annika Thorsby, "but the rest of us are sleeping better." Butter and yoghurt will follow in the spring.
  angles:
    money: "Cooperative dairy pays farmers nine cents more a litre"
    technology: "Optical sensors and robot arm handle milk at new dairy"
    environment: "Dairy's glass bottles should keep 80 tonnes of plastic from landfill"
    families: "New dairy to supply free milk for 2,400 children"
- topic: markets
  title: "Saltgate covered market reopens after two-year renovation"
  body: >-
    Shoppers queued around the block on Saturday as Saltgate covered market reopened following two years of building work. Restorers have stripped away a false ceiling to reveal the iron and glass roof of 1874, and the market bell has been rehung above the fish counters. Stall rents have risen by 35 percent to help pay for it all, and some traders admit that their prices will follow. Where the bins once stood there is now a supervised play area, together with a kitchen offering weekend cookery lessons for children. Porters and cleaners, previously hired by the day, have been given permanent contracts with sick pay. Greengrocer Demetria Okonjo-Pell, who spent the closure trading from a car park, said she had sold out of plums by ten. The market opens six days a week.
  angles:
    heritage: "Market restorers reveal iron and glass roof of 1874"
    money: "Stall rents rise 35 percent at reopened Saltgate market"
    families: "Reopened market adds play area and cookery lessons for children"
    jobs: "Market porters and cleaners get permanent contracts with sick pay"
- topic: wine
  title: "Montavrel vineyards begin their earliest harvest on record"
  body: >-
    Picking began in the Montavrel vineyards on August 4, the earliest start anyone in the wine district has recorded. Climate researchers say the growing season has warmed by two degrees in forty years, and the stream that waters the lower slopes has been dry since June. After nine pickers were taken to hospital with heatstroke last summer, all work must now stop by eleven in the morning. Crews are starting at three instead, under a union agreement that adds 25 percent to their pay for hours of darkness. The calendar has also upset the blessing of the grapes, a procession held every September since the Middle Ages, which will this year pass bare vines. Grower Celestin Arrabal expects a small but excellent vintage. "The grapes do not read the almanac," he said.
  angles:
    environment: "Warming climate brings early grape harvest as vineyard stream dries"
    health: "Grape picking must stop by eleven after heatstroke cases"
    jobs: "Grape pickers get 25 percent more pay for hours of darkness"
    heritage: "Early harvest upsets grape blessing held since the Middle Ages"
- topic: recall
  title: "Bramwick Foods recalls oat bars over labelling error"
  body: >-
    Bramwick Foods has recalled 600,000 oat bars after a batch containing peanuts was sold in wrappers that did not mention them. Fourteen people have suffered allergic reactions, and two remain in hospital in a stable condition. Because the bars are a lunchbox favourite, schools have written to parents asking them to check cupboards and children's bags. The company traced the mistake to a software update that sent the wrong recipe code to a wrapping machine and switched off its barcode check. Food regulators, who say they were not told for four days, are considering prosecution. Managing director Osric Tamblyn apologised at a brief news conference outside the factory. The affected bars come in green boxes with a November date and can be returned to any shop that stocks the brand.
  angles:
    health: "Fourteen suffer allergic reactions to peanuts in oat bars"
    families: "Schools ask parents to check children's bags for recalled bars"
    technology: "Oat bar recall traced to wrapping machine software update"
    law: "Regulators consider prosecution over four-day delay in reporting oat bars"
- topic: orchards
  title: "Tarnbrook orchard brings in first robot-picked apple crop"
  body: >-
    An orchard near Tarnbrook has gathered its entire apple crop by machine, the first in the county to do so. Four robots worked the rows day and night, judging ripeness with cameras and twisting each fruit free with a soft suction cup. The farm took on just 12 seasonal workers this year, down from 85, and the pickers' association fears that neighbouring growers will follow. Owner Marguerite Sandhu-Vale paid $720,000 for the fleet and expects to recover the cost in five harvests. She also points out that nobody fell from a ladder, whereas last autumn brought two broken wrists and a string of back injuries. The machines have their limits, having missed about one apple in ten and stopped altogether in fog. What they left on the trees will be shaken down for cider.
  angles:
    technology: "Apple robots judge ripeness with cameras and pick by suction"
    jobs: "Robot orchard cuts seasonal workers from 85 to 12"
    money: "Orchard expects $720,000 robots to recover cost in five harvests"
    health: "No ladder falls at orchard as robots take over picking"
- topic: honey
  title: "Investigators seize forty tonnes of fake honey in Drovny"
  body: >-
    Forty tonnes of rice syrup labelled as mountain honey have been seized from a warehouse in Drovny. Police arrested three company directors on Tuesday and charged them with fraud and forging certificates of origin. The deception was uncovered with a handheld scanner, developed at a local college, that reads the sugars in a jar without opening it. Genuine beekeepers say cheap imitations have driven their wholesale price from $9 a kilo to $5 in two years. Many have given up, and ecologists report that wildflowers in the high meadows are setting less seed as the hives disappear. "My bees visit two million flowers to fill a jar," said keeper Radomir Esquith. "These people visited a tap." Shops have been sent a list of the brands involved and asked to clear their shelves.
  angles:
    law: "Police charge three directors with fraud over fake honey"
    technology: "Handheld scanner uncovers fake honey without opening the jar"
    money: "Fake honey drives beekeepers' price down to $5 a kilo"
    environment: "Wildflowers set less seed as fake honey drives out hives"
- topic: brewing
  title: "Brewing resumes at Wendlemere Abbey after ninety years"
  body: >-
    Beer is being made at Wendlemere Abbey for the first time in ninety years, with the opening batch due to be tapped on Friday. The brewers are following a recipe from a 1620 cellar book and have repaired the monks' original copper kettle. Fourteen people have been hired, half of them long-term unemployed residents who will train for a brewing diploma. Spent grain goes into a digester that supplies the brewhouse with gas, cutting its carbon emissions by two thirds. The label may yet have to change, because drinks group Aldercrown owns a similar trademark and has asked a court to stop the abbey using its own name. Brother Matthias Okoro, who oversees the cellar, seemed untroubled. "We have outlasted two fires and a revolution," he said, "and the ale is very good."
  angles:
    heritage: "Abbey brewers follow 1620 recipe and repair monks' copper kettle"
    jobs: "Abbey brewery hires fourteen, half of them long-term unemployed"
    environment: "Spent grain cuts abbey brewery's carbon emissions by two thirds"
    law: "Drinks group takes abbey brewery to court over trademark"
- topic: catering
  title: "Norhaven switches to freshly cooked meals in school canteens"
  body: >-
    All 31 schools in Norhaven began cooking lunch on the premises this week, replacing frozen trays that had been trucked in from a central depot. Children chose the first menus by ballot, and parents are welcome to join them at the table on Fridays. The new dishes contain 40 percent less salt, and nurses will track whether they help reduce the town's high rate of obesity. To staff the kitchens, the council recruited 74 cooks and assistants, who will be paid through the holidays. A meal now costs $3.10, an increase of 45 cents that opposition councillors say comes at a bad time. Early reviews were mixed but spirited. Nine-year-old Tamsin Oyelaran pronounced the fish pie excellent and the lentils "a mistake", before going back for more of both.
  angles:
    families: "Children choose school menus and parents can join Friday lunch"
    health: "Freshly cooked school dishes contain 40 percent less salt"
    jobs: "Council recruits 74 cooks and assistants for school kitchens"
    money: "Fresh school meals cost 45 cents more at $3.10"
- topic: salmon
  title: "Storm tears open salmon farm pens in Loch Averane"
  body: >-
    About 90,000 salmon escaped from a farm in Loch Averane when Sunday's storm tore open three of its pens. Biologists fear the fish will spread lice and breed with the river's wild salmon, of which only 600 returned last year. An initial examination found that a mooring shackle had sheared, and that the strain sensors meant to raise the alarm had lost their radio link. Two men who went out to secure the nets were thrown into the water and treated for hypothermia. The fisheries regulator has suspended the licence of the operator, Brightfjord Seafoods, while it investigates. Anglers are being asked to report any catch with worn fins. "You could see them jumping all the way to the bridge," said Elspeth Garrowby, who lives on the shore.
  angles:
    environment: "Escaped farm fish could spread lice to river's wild salmon"
    technology: "Sheared shackle and silent strain sensors found at salmon farm"
    health: "Two treated for hypothermia after trying to secure salmon nets"
    law: "Regulator suspends salmon farm's licence after 90,000 fish escape"
- topic: bakeries
  title: "Villagers buy Orsolo's last bakery to keep it open"
  body: >-
    The residents of Orsolo have bought their only remaining bakery, a fortnight before its retiring owner was due to lock the door. Some 340 people took shares at $250 each, raising enough to cover the purchase and a year's flour. With the building comes a wood-fired oven dating from 1821, in which villagers have traditionally baked their own loaves on feast days. Parents were among the keenest investors, since the shop gives children breakfast and a warm place to wait for the early school bus. The departing baker, Gianfranco Uzelac, has agreed to stay until summer to pass on his methods, none of which he has ever written down. "They ask me how much water, and I say enough," he explained. "Apparently this is not helpful."
  angles:
    money: "Shares at $250 each raise enough to buy village bakery"
    heritage: "Bakery purchase saves wood-fired oven dating from 1821"
    families: "Parents invest in bakery that gives children breakfast before school"
- topic: delivery
  title: "Meal couriers in Port Selwick end nine-day strike"
  body: >-
    Takeaway deliveries resumed across Port Selwick last night after couriers voted to end a nine-day strike against the Dashplate service. The agreement guarantees 1,300 riders a minimum of $17 an hour, including time spent waiting outside kitchens, and recognises their union. Dashplate will also rewrite its dispatch software so that riders can see why an order was assigned and are no longer ranked by speed. Emergency doctors had blamed the race against the clock for 112 cycling injuries last year. Customers will bear part of the cost through a new fee of 80 cents an order, while restaurants estimate that the stoppage lost them $2 million. "I can stop at a red light now without doing sums," said rider Kwabena Lisowski. The deal will be reviewed in eighteen months.
  angles:
    jobs: "Meal couriers win $17 an hour and union recognition"
    technology: "Dashplate to rewrite dispatch software that ranked riders by speed"
    health: "Doctors blamed delivery race for 112 cycling injuries last year"
    money: "Takeaway customers face 80 cents fee after courier strike"
- topic: rice
  title: "Delta farmers harvest first crop of salt-tolerant rice"
  body: >-
    Farmers in the Suvanna delta are harvesting their first crop of a rice that can grow in salty water. Rising seas have spoiled a third of the area's paddies, and the return of planting has brought egrets and mudfish back to fields abandoned for a decade. Breeders developed the variety from a red rice once grown for temple offerings, which one elderly widow had kept going in her garden. Cheap floating probes send salt readings to growers' phones, telling them when to open the sluices. The effects are already visible at the village school, where 58 children have enrolled as parents move home from the city. "I never expected to stand in this field again," said farmer Lalitha Perumbal. Seed will be offered to six more districts next season.
  angles:
    environment: "Egrets return as rice revives paddies spoiled by rising seas"
    heritage: "New delta rice bred from variety grown for temple offerings"
    technology: "Floating probes send salt readings to rice growers' phones"
    families: "Rice revival brings parents home and 58 children to school"
- topic: cheese
  title: "Brenvois mountain cheese granted protected name status"
  body: >-
    Only cheese made in the seven villages of the Brenvois valley may be sold under that name, the national food office ruled on Thursday. The decision ends a six-year legal dispute with a lowland manufacturer, which has until December to relabel its products or face fines. To qualify, wheels must be pressed by hand and aged in limestone caves that have served the purpose since the 1400s. Wholesalers have responded by lifting the price from $22 to $29 a kilo. The rules also require cows to graze unfertilised pasture, protecting meadows that support 60 kinds of butterfly. There is less cheer at the lowland plant, where 45 packers have been warned of layoffs. "Anyone may make a good cheese," said producer Odile Marchetaud. "They just have to call it something else."
  angles:
    law: "Cheese name ruling ends six-year legal dispute with manufacturer"
    heritage: "Protected cheese must age in caves used since the 1400s"
    money: "Brenvois cheese price climbs to $29 a kilo after ruling"
    environment: "Cheese grazing rules protect meadows with 60 kinds of butterfly"
    jobs: "Lowland packers warned of layoffs after cheese name ruling"
- topic: poultry
  title: "Bird flu confirmed at three Haddonmoor egg farms"
  body: >-
    Veterinary officials have confirmed bird flu at three egg farms on Haddonmoor and ordered 210,000 hens to be culled. One farmhand is recovering from a mild eye infection, and 40 other people have been offered antiviral tablets, though doctors say cooked eggs remain safe. Supermarkets have already raised the price of a dozen by 70 cents. The virus appears to have reached a nearby wetland too, where wardens collected more than 300 dead geese and swans over the weekend. A children's petting farm inside the control zone has closed for the holidays, cancelling visits for a dozen schools. "It is the quiet in the sheds that gets to you," said farmer Barnaby Ilunga, who has kept hens for thirty years. Restocking cannot begin until the buildings have stood empty for twelve weeks.
  angles:
    health: "Farmhand recovering and 40 offered antiviral tablets in bird flu outbreak"
    money: "Egg prices rise 70 cents a dozen after bird flu"
    environment: "Wetland wardens collect 300 dead geese and swans amid bird flu"
    families: "Bird flu closes children's petting farm and cancels school visits"
- topic: vendors
  title: "Lantern Quay night market to move across the river"
  body: >-
    The food stalls of Lantern Quay will move to a former tram depot across the river in April, city councillors decided on Wednesday. Vendors have sold noodles and grilled eel on the quay since 1908, and historians say the move will break the last link with the old docks. Officials counter that the site has no running water and was the source of 63 food poisoning cases last year. At the depot, each stall will have a sink and an induction hob fed by a battery bank built from retired tram cells. A group of 28 stallholders is seeking an injunction, claiming that their licences guarantee a waterside pitch. "My customers follow their noses," said dumpling seller Mei Corrigan-Tao. "I hope the wind is blowing the right way."
  angles:
    heritage: "Night market move ends quayside trade dating from 1908"
    health: "Night market site was source of 63 food poisoning cases"
    technology: "Retired tram cells will power night market's induction hobs"
    law: "Stallholders seek injunction to stop night market move"
- topic: drinks
  title: "Verdania approves levy on sugary drinks from next year"
  body: >-
    Verdania's parliament has approved a levy on sugary drinks, passing the measure by four votes after an all-night sitting. From January a large bottle of cola will cost 60 cents more, raising an estimated $95 million a year. Dentists campaigned hard for the change, and the health ministry predicts 7,000 fewer cases of diabetes over a decade. Part of the proceeds will pay for water fountains in every playground and free swimming lessons for children under twelve. Bottler Fizzard and Crane says it will drop the night shift at its main plant, where 130 people work. The drinks industry association plans a court challenge, arguing that it is unlawful to exempt sweetened milk. "Nobody is banning anything," said the bill's sponsor, Ingrith Navarrete. Pure fruit juice is unaffected.
  angles:
    money: "Drinks levy adds 60 cents to large bottle of cola"
    health: "Ministry predicts 7,000 fewer diabetes cases under drinks levy"
    families: "Drinks levy to pay for children's free swimming lessons"
    jobs: "Bottler to drop night shift over sugary drinks levy"
    law: "Drinks industry plans court challenge to levy's milk exemption"
- topic: groceries
  title: "Surplus food supermarket opens in Eastmarl town centre"
  body: >-
    A supermarket stocked entirely with food that other shops could not sell opened in Eastmarl on Thursday. Crooked carrots, dented tins and yesterday's bread go for about a third of the usual price, bringing a typical weekly basket down to $28. The founders expect to rescue 500 tonnes of food a year that would otherwise rot in landfill and give off methane. Since nobody knows what will arrive each morning, an app photographs incoming pallets, lists their contents and suggests recipes to match. One aisle is set aside for baby food, and parents can leave toddlers in a free creche while they shop. "Last week we were offered nine thousand cucumbers and a single ham," said manager Solveig Adebanjo. "You learn to say yes." A second branch is planned for the autumn.
  angles:
    money: "Surplus supermarket brings typical weekly basket down to $28"
    environment: "Surplus shop expects to rescue 500 tonnes of food from landfill"
    technology: "Surplus supermarket's app lists incoming pallets and suggests recipes"
    families: "Surplus supermarket offers parents free creche and baby food"
- topic: tea
  title: "Workers take ownership of the Kilimbe Ridge tea estate"
  body: >-
    The Kilimbe Ridge tea estate passed into the hands of its workforce on Monday, after the previous owner agreed to sell rather than close it. All 640 pickers and factory hands now hold an equal vote, and their first decision was to replace piece rates with a guaranteed monthly wage. They also plan to reopen the estate's primary school, sparing their children a six-kilometre walk along the main road. The wooden drying lofts, built in 1926 and among the last of their kind, will be preserved and opened to visitors. Newly elected chair Wanjiru Castellane, who has picked tea on the ridge since she was eighteen, received the office keys at a short ceremony in the rain. "I had never been past the front step," she said. The first shipment leaves in May.
  angles:
    jobs: "Tea pickers replace piece rates with guaranteed monthly wage"
    families: "Tea estate school to reopen, sparing children a six-kilometre walk"
    heritage: "Tea estate's 1926 wooden drying lofts will be preserved"
