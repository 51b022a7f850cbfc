- topic: banking
  title: "Harrowmere Bank to close a third of its branches"
  body: >-
    Harrowmere Bank will close 34 branches by next autumn, a third of its network, after counter visits halved in five years. The closures will put 410 cashiers and advisers out of work, and their union is demanding retraining for anyone who wants to stay. Customers will be steered towards a rebuilt mobile app that can scan cheques and connect callers to a banker by video. Among the buildings to be sold is the domed hall in Oster Quay where the bank first opened its doors in 1843. Chief executive Imelda Vashti said the plan would save 28 million pounds a year, part of which would go towards higher savings rates. "We cannot keep heating empty rooms," she said. The first branches will shut in February.
  angles:
    jobs: "Harrowmere Bank closures put 410 cashiers and advisers out of work"
    technology: "Harrowmere Bank steers customers to app that can scan cheques"
    heritage: "Harrowmere to sell domed hall where bank opened in 1843"
    money: "Harrowmere branch closures to save 28 million pounds a year"
- topic: retail
  title: "Toy chain Pipwhistle recalls its best-selling night light"
  body: >-
    The toy chain Pipwhistle recalled 90,000 of its owl-shaped night lights on Tuesday, pulling its best seller from the shelves weeks before the holidays. Eleven people have suffered minor burns from casings that overheated, and one needed hospital treatment. Parents are being told to take the lamps out of children's bedrooms at once, and the company has written to 300 nurseries that bought them for nap rooms. Engineers traced the fault to a charging chip that fails to cut the current when the battery is full. The consumer regulator has opened an inquiry into whether managers sat on complaints received in June. "We should have moved faster," said founder Tobiah Renquist. The affected lamps have a green base and can be handed in at any branch.
  angles:
    health: "Pipwhistle night lights recalled after eleven people suffer burns"
    families: "Parents told to take Pipwhistle lamps out of children's bedrooms"
    technology: "Engineers trace Pipwhistle night light fault to charging chip"
    law: "Regulator asks whether Pipwhistle sat on night light complaints"
- topic: housing
  title: "Council approves 600 homes on former Dunmarrow airfield"
  body: >-
    Councillors in Dunmarrow have approved 600 homes on the town's disused airfield, ending three years of argument over the site. Prices will start at 165,000 pounds, about a fifth below the local average, and 150 flats will be let at capped rents. The developer, Ketterly Homes, must open a primary school for 240 children before the second phase is occupied. Naturalists remain unhappy, saying the scheme will destroy half the grassland where the county's largest skylark population nests. The wartime control tower, once marked for demolition, will be restored as a small museum displaying pilots' letters and logbooks. "Nobody got everything they wanted," said planning chair Odile Banerjee after the vote. Work on the access road begins in April, and the first residents are expected two years later.
  angles:
    money: "Dunmarrow airfield homes to start at 165,000 pounds"
    families: "Dunmarrow airfield scheme must open primary school for 240 children"
    environment: "Dunmarrow homes will destroy skylark grassland, naturalists say"
    heritage: "Wartime control tower to become museum amid new Dunmarrow homes"
- topic: steel
  title: "Korvane Steel to replace its last blast furnace"
  body: >-
    Korvane Steel will shut its last blast furnace at Ashlode next year and melt scrap in an electric plant instead, the company announced on Monday. The switch should cut the site's carbon emissions by three quarters and end its discharge of warm water into the estuary. It will also need far fewer hands: 900 of the 2,100 steelworkers face redundancy, and unions have called a strike ballot. Doctors in the town, where asthma admissions run at twice the regional rate, said cleaner air would bring relief to hundreds of patients. The new furnace uses laser sensors to sort scrap by grade and can finish a batch in 40 minutes. "We knew it was coming, but not this soon," said shop steward Marek Olufemi outside the gates.
  angles:
    environment: "Korvane's electric furnace to cut carbon emissions by three quarters"
    jobs: "Strike ballot called as 900 Korvane steelworkers face redundancy"
    health: "Doctors expect asthma relief when Korvane blast furnace shuts"
    technology: "Korvane's new furnace uses laser sensors to sort scrap"
- topic: brewing
  title: "Drinks group Solvarre buys the Tench and Mabey brewery"
  body: >-
    The drinks group Solvarre has agreed to buy Tench and Mabey, the last independent brewer in the Wend valley. Founded in 1771, the brewery still ferments in open slate vats and delivers to nearby pubs by horse and dray, customs the buyer has promised to keep. Shareholders will receive 46 million pounds, nearly double the firm's market value before the talks became known. The competition watchdog says it will examine the takeover, which would give Solvarre control of seven in ten pubs in the valley. All 130 brewery workers have been guaranteed their posts for three years, although the sales team must move to the group's head office. Chairman Lucan Mabey called it the hardest signature of his life. The sale is expected to complete in the spring.
  angles:
    heritage: "Tench and Mabey buyer promises to keep slate vats and dray"
    money: "Tench and Mabey shareholders to receive 46 million pounds"
    law: "Competition watchdog to examine Solvarre's takeover of valley brewery"
    jobs: "Solvarre guarantees posts of 130 brewery workers for three years"
- topic: supermarkets
  title: "Computer failure shuts Greenhallow supermarkets for two days"
  body: >-
    Greenhallow reopened its 212 supermarkets on Thursday after a computer failure kept their doors shut for two days. The company blamed a faulty software update that locked the tills and then spread to the servers controlling its refrigerators. With in-store pharmacies also closed, about 8,000 patients could not collect prescriptions, and some with diabetes went to hospital for insulin. Roughly 1,400 tonnes of spoiled food has been sent to landfill because composting plants could not take it all, to the dismay of waste campaigners. Analysts put the lost sales at 37 million pounds, and the shares fell six percent. "I stood in the car park turning away people I have known for years," said Yusra Pellington, who manages the Colbeck store. Home deliveries will resume at the weekend.
  angles:
    technology: "Faulty software update locked tills at 212 Greenhallow supermarkets"
    health: "Greenhallow shutdown leaves 8,000 patients unable to collect prescriptions"
    environment: "Greenhallow sends 1,400 tonnes of spoiled food to landfill"
    money: "Greenhallow shares fall as lost sales reach 37 million pounds"
- topic: rentals
  title: "Landlord Brackwater Estates ordered to repair four tower blocks"
  body: >-
    Brackwater Estates must repair four tower blocks in Selmouth within nine months, a housing tribunal ruled yesterday. Judge Anneke Thorsby found that the landlord had ignored 17 legal notices, and warned that its directors could be prosecuted for any further delay. Inspectors recorded black mould in two thirds of the flats, and a local surgery linked the damp to a rise in chest infections. Each household will get a rent refund of 2,300 pounds. Sixty families with young children are to be moved out during the work, into homes close enough for pupils to stay at their schools. "I have repainted that wall five times," said tenant Dede Akinwale. The company, which owns 5,000 flats along the coast, said it accepted the findings and would put up scaffolding next month.
  angles:
    law: "Judge warns Brackwater directors of prosecution after 17 ignored notices"
    health: "Surgery links damp in Brackwater flats to chest infections"
    money: "Brackwater tenants to get rent refund of 2,300 pounds"
    families: "Sixty families with young children to move during Brackwater repairs"
- topic: textiles
  title: "Weaving returns to Calderwick as Lumb Mill reopens"
  body: >-
    Cloth is being woven in Calderwick for the first time in 30 years after the clothing firm Norrow reopened Lumb Mill on Friday. The company has hired 85 people, including 20 apprentices who are learning from retired weavers. Masons spent two years restoring the 1826 building, saving its iron columns and the bell that once summoned the morning shift. All the yarn is spun from discarded jumpers, and because it needs no fresh dye, nothing is discharged into the river. A nursery on the ground floor will take employees' children from six in the morning, with spare places offered to other parents in the town. "My grandmother said she would never hear looms here again," said manager Saoirse Dhillon. The first blankets reach shops in October.
  angles:
    jobs: "Reopened Lumb Mill hires 85 people, including 20 apprentices"
    heritage: "Masons save iron columns and bell at 1826 Lumb Mill"
    environment: "Lumb Mill weaves from discarded jumpers and spares the river"
    families: "Lumb Mill nursery to take employees' children from six"
- topic: insurance
  title: "Insurer Aldquist stops writing new policies along Fenner coast"
  body: >-
    Aldquist Mutual has stopped selling new home insurance along the Fenner coast, becoming the second large insurer to retreat from the area this year. Existing customers can renew, but their premiums will rise by an average of 540 pounds. The decision followed the introduction of a computer model that uses satellite radar to score the flood risk of individual houses. Rising seas have already swallowed a third of the salt marsh that once sheltered the shore and fed its wintering geese. A residents' association has lodged a complaint with the ombudsman, arguing that the company broke a written undertaking to cover the district for another decade. "We have never had so much as a wet doormat," said its secretary, Piet Halloran. Brokers say just three insurers still accept new business there.
  angles:
    money: "Aldquist premiums on Fenner coast to rise by 540 pounds"
    technology: "Satellite radar flood model lies behind Aldquist's coastal retreat"
    environment: "Aldquist retreats as rising seas swallow Fenner salt marsh"
    law: "Fenner residents complain to ombudsman that Aldquist broke undertaking"
- topic: logistics
  title: "Parcel firm Zendrel opens its largest warehouse at Mossgate"
  body: >-
    The parcel carrier Zendrel opened its largest warehouse on Wednesday, a building the size of twelve football pitches beside the Mossgate bypass. Inside, 700 wheeled robots follow codes on the floor and sort up to 50,000 packages an hour. The company is still recruiting 450 staff, with permanent contracts and a four-day week on offer. Because nobody has to lift more than ten kilograms, managers expect far fewer back injuries; a trial at an older depot cut them by half. Construction was held up for eight months when diggers uncovered a Bronze Age farmstead, whose pots and loom weights are now on show in the town library. "It has been a long wait," said site director Keziah Montefort. The building should be running at full capacity by November.
  angles:
    technology: "Zendrel's 700 robots sort up to 50,000 packages an hour"
    jobs: "Zendrel recruits 450 warehouse staff with four-day week on offer"
    health: "Zendrel expects lifting limit to mean fewer back injuries"
    heritage: "Diggers uncovered Bronze Age farmstead at Zendrel warehouse site"
- topic: childcare
  title: "Nursery operator Little Larkspur collapses into administration"
  body: >-
    Little Larkspur, which runs 26 nurseries across the north, collapsed into administration on Sunday night after talks with its lenders broke down. The parents of 1,900 children learned by text message that there would be no care the next morning, and several primary schools have opened spare classrooms to help. Some 380 nursery workers have not been paid since August. Police confirmed that fraud officers were examining transfers made to a company owned by a former director shortly before the collapse. "There are still little coats on the pegs," said Hanneli Okoro, who managed the branch in Thrale. Administrator Gideon Fairlamb said two rival operators had already asked to see the books, and he hoped that at least half of the sites could reopen under new owners within a month.
  angles:
    families: "Little Larkspur collapse leaves 1,900 children without nursery care"
    jobs: "Some 380 Little Larkspur nursery workers unpaid since August"
    law: "Fraud officers examine transfers made before Little Larkspur collapse"
- topic: markets
  title: "Traders move back into Velmont's covered market hall"
  body: >-
    Traders returned to Velmont's covered market on Saturday, four years after a fire gutted the hall. Craftsmen rebuilt the 1889 glass roof from the original drawings, and the day began with the traditional ringing of the butter bell. Stall rents have been frozen at 60 pounds a week until the end of next year, although the rebuilding ran well over budget. The blaze left nine people with smoke injuries, and the hall now has sprinklers and four additional fire exits. A former storeroom has become a teaching kitchen where children can take free cookery lessons while their parents shop. "I have sold cheese from a van for four winters, and I shall not miss it," said stallholder Rosalba Finch. The market will open every day except Monday.
  angles:
    heritage: "Velmont market's 1889 glass roof rebuilt from original drawings"
    money: "Velmont market stall rents frozen at 60 pounds a week"
    health: "Velmont market adds sprinklers and exits after blaze injured nine"
    families: "Children get free cookery lessons at reopened Velmont market"
- topic: chemicals
  title: "Paint maker Orrisole suspends production at its Stannick plant"
  body: >-
    Orrisole has suspended paint production at its Stannick plant after a storage tank split and leaked solvent for most of a night. Anglers have counted 12,000 dead fish in the River Ame, and volunteers are searching the banks for a pair of otters. Twenty-three residents were treated for headaches and nausea, while households with private wells have been told not to drink the water. The pollution inspectorate has seized maintenance records and says criminal charges are possible. Meanwhile, the plant's 260 employees have been sent home on half pay, an arrangement their union intends to challenge. Managing director Casimir Boateng apologised at a crowded public meeting on Monday but would not say when production might resume. The factory supplies about a tenth of the country's household paint.
  angles:
    environment: "Orrisole solvent leak leaves 12,000 fish dead in River Ame"
    health: "Residents treated for headaches and nausea after Orrisole leak"
    law: "Inspectorate seizes Orrisole records and says criminal charges possible"
    jobs: "Orrisole sends 260 plant employees home on half pay"
- topic: payments
  title: "Quillon Savings launches a payment card for young customers"
  body: >-
    Quillon Savings launched a payment card for customers aged eight to fifteen on Monday, its first new account in a decade. Parents can set weekly limits, approve shops and pay pocket money automatically when chores are done. The card contains a fingerprint reader that draws its power from the shop terminal, so there is no code to remember and no battery to charge. The account has no monthly fee and pays four percent interest on balances up to 1,000 pounds. Its arrival spells the end of the tin savings boxes that Quillon has handed to young depositors since 1908; the last one will go to the Arlen town museum. "I still have mine," admitted director Nkechi Strand. Applications open in branches this week and online next month.
  angles:
    families: "Quillon card lets parents set limits and pay pocket money"
    technology: "Quillon payment card has fingerprint reader that needs no battery"
    money: "Quillon's new account pays four percent with no monthly fee"
    heritage: "Quillon card ends tin savings box tradition dating from 1908"
- topic: mining
  title: "Tressick tin mine to reopen after forty years"
  body: >-
    The Tressick tin mine will reopen next summer after forty years under water, its owner Halvard Minerals confirmed on Thursday. The company wants 320 miners and fitters and has pledged to recruit most of them locally. Much of the drilling will be done by remote-controlled rigs, steered from the surface over a fibre link. Conservationists fear for a colony of rare horseshoe bats that roosts in the upper tunnels, and want blasting stopped during hibernation. The granite engine house, built in 1862 and pictured on the village crest, will be repaired and opened to visitors. A neighbouring farmer, Jowan Petrakis, is suing over mineral rights beneath his fields, with a hearing set for March. Pumping out the flooded shafts is expected to take seven months.
  angles:
    jobs: "Tressick tin mine seeks 320 miners and fitters, mostly local"
    technology: "Remote-controlled rigs to drill Tressick mine over fibre link"
    environment: "Conservationists fear for rare bats as Tressick mine reopens"
    heritage: "Tressick mine's 1862 engine house to be repaired for visitors"
    law: "Farmer sues over mineral rights at Tressick tin mine"
- topic: food
  title: "Cereal maker Oatenby changes recipes across its whole range"
  body: >-
    Oatenby is changing the recipes of all fourteen of its breakfast cereals, the biggest overhaul since the company went public. Sugar will fall by a third and salt by a fifth, which dentists said could make a real difference to tooth decay. The new versions were chosen by tasting panels of 2,000 schoolchildren, and the firm will supply them free to 120 school breakfast clubs. Palm oil is being dropped because of its links to forest clearance, while the plastic inner bag gives way to paper. The move follows a ruling by the advertising regulator, which banned the slogan "naturally light" as misleading in January. Chief executive Farida Lindqvist conceded that some loyal customers would grumble. The first of the redesigned boxes will appear in shops in May.
  angles:
    health: "Dentists welcome Oatenby plan to cut cereal sugar by a third"
    families: "Schoolchildren choose Oatenby cereals bound for 120 breakfast clubs"
    environment: "Oatenby drops palm oil and plastic bags from its cereals"
    law: "Oatenby changes recipes after regulator bans misleading slogan"
- topic: shipbuilding
  title: "Garrowby shipyard wins order for six cargo vessels"
  body: >-
    The Garrowby shipyard has won an order for six cargo vessels from the Meridew Line, enough work to fill its slipways for seven years. The contract is worth 390 million pounds and should return the yard to profit after four years of losses. Each ship will carry three rigid sails that software trims to the wind and folds flat for bridges. The design is expected to burn 30 percent less fuel, and its slow propellers should cause less disturbance to whales. Managers plan to take on 200 welders and will offer posts first to those laid off last winter. "People were crying in the canteen," said foreman Ansel Kowalczyk, who has worked there since he was sixteen. Steel for the first hull will be cut in January.
  angles:
    money: "Order worth 390 million pounds should return Garrowby to profit"
    technology: "Garrowby ships to carry rigid sails trimmed by software"
    environment: "Garrowby cargo ships to burn less fuel and disturb whales less"
    jobs: "Garrowby shipyard to take on 200 welders after order"
- topic: shops
  title: "Department store Ellery and Voss to close in January"
  body: >-
    Ellery and Voss, the last department store in Marchbury, will close in January after its owners failed to find a buyer. The shop has traded from the same corner since 1868, and historians are campaigning to protect its mahogany staircase and brass cash tubes. Its 175 assistants, a dozen of whom have served more than thirty years, will receive only the minimum redundancy pay. For parents, the closure removes the town's sole supplier of school uniforms, along with the winter grotto visited by generations of children. Surveyors recently found crumbling asbestos above the third floor, which has been sealed off, and former staff are being offered lung checks. "You could furnish a whole life from this place," said customer Winifred Achterberg. The restaurant will serve its final lunches in December.
  angles:
    heritage: "Historians campaign to protect staircase as Ellery and Voss closes"
    jobs: "Ellery and Voss assistants to receive only minimum redundancy pay"
    families: "Ellery and Voss closure leaves parents without school uniform supplier"
    health: "Lung checks offered after asbestos found at Ellery and Voss"
- topic: energy
  title: "Brightfen Energy to replace 200,000 faulty household meters"
  body: >-
    Brightfen Energy will replace 200,000 household meters after admitting that they have been giving false readings since last winter. Customers were overcharged by an average of 186 pounds, which will be credited to their bills with interest. A flaw in the meters' software made the internal clock drift, so that electricity used at night was recorded as daytime consumption. The energy regulator has ruled that the supplier breached its licence and has barred it from signing up new customers for six months. Nurses in Ketterholm reported treating elderly patients for hypothermia after they turned off their heating in alarm. "My father sat in his overcoat for the whole of February," said one customer, Ravi Castellane. The company will write to every affected household before installation begins next month.
  angles:
    money: "Brightfen to credit customers overcharged by average of 186 pounds"
    technology: "Software flaw made clocks drift in Brightfen household meters"
    law: "Regulator bars Brightfen from signing new customers for six months"
    health: "Elderly patients treated for hypothermia after false Brightfen readings"
- topic: farming
  title: "Farmers' cooperative takes over the Yarrowdale creamery"
  body: >-
    A cooperative of 64 farmers has taken over the Yarrowdale creamery, three months after its previous owner announced plans to leave the dale. Members will be paid five pence more a litre for their milk, worth about 30,000 pounds a year to a typical farm. The new owners intend to revive Yarrow Blue, a cloth-bound cheese first made by monks in the fourteenth century, using a recipe found in the parish archive. Every supplier has agreed to fence cattle out of streams and to delay mowing until curlew chicks have fledged. The creamery will also restore daily milk deliveries to 45 village schools, which ended two years ago. "We know cows, and we shall have to learn the rest," said chair Bronwen Takacs. Production restarts on Monday.
  angles:
    money: "Yarrowdale creamery to pay farmers five pence more a litre"
    heritage: "Yarrowdale creamery to revive cheese first made by monks"
    environment: "Yarrowdale creamery suppliers agree to protect streams and curlew chicks"
    families: "Yarrowdale creamery to restore milk deliveries to 45 village schools"
