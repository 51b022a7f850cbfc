- topic: energy
  title: "Tidal power station begins generating in Skerrow Sound"
  body: >-
    A tidal power station in Skerrow Sound began sending electricity ashore on Monday, ending the neighbouring islands' long dependence on diesel. Its six turbines hang beneath floating platforms and swivel automatically when the current turns, an arrangement that lets engineers raise the blades for repair without calling in divers. Household bills should fall by about $240 a year from January, according to the operator, Halvane Marine. The company has hired 35 former ferry workers to maintain the equipment, all on permanent contracts. Not everyone on the quay was celebrating. Naturalists say the turbines stand across a route used by grey seals, and have begun tagging pups to see whether the colony moves away. "We have waited forty years for this," said island councillor Morag Tessaly. "We can take the trouble to get it right."
  angles:
    money: "Tidal station should cut household bills by $240 a year"
    jobs: "Tidal power operator hires 35 former ferry workers"
    environment: "Naturalists say tidal turbines stand across grey seal route"
    technology: "Swivelling tidal turbines can be raised for repair without divers"
- topic: fossils
  title: "Giant marine reptile skeleton uncovered at Dunmarrow quarry"
  body: >-
    The almost complete skeleton of a nine-metre marine reptile has been uncovered at Dunmarrow quarry, palaeontologists announced yesterday. The first bone was spotted by two sisters, aged eight and eleven, who were on a school trip and at first mistook it for a drainpipe. Their class has been invited to choose the animal's nickname. Who owns the fossil is less easily settled: the quarry company and the farmer who leases it the land have both filed claims, and a judge has barred any sale until a hearing in May. Meanwhile, cutting has stopped on the eastern face, leaving 26 quarry workers on half pay. Excavation leader Priyamvada Olcott expects to need another ten weeks. "The skull is as fragile as a biscuit," she said. "There is no quick way to lift it."
  angles:
    families: "Sisters on school trip spot first bone of giant reptile"
    law: "Judge bars sale of reptile fossil amid rival ownership claims"
    jobs: "Fossil excavation leaves 26 quarry workers on half pay"
- topic: space
  title: "First satellite launched from Cape Orruna reaches orbit"
  body: >-
    A weather satellite reached orbit on Saturday night in the first successful launch from the Cape Orruna spaceport. Crowds along the coast road watched the rocket climb for nearly three minutes before it vanished into cloud. Its engine, printed in a single piece from a copper alloy, replaces an earlier design assembled from 400 parts. Builder Vireo Ascent charged $6 million for the flight and says it will turn a profit at eight launches a year. That schedule alarms wardens of the adjoining marsh, who counted 90 abandoned tern nests after a test firing in spring. The aviation regulator has also opened an inquiry into why a trawler was still inside the exclusion zone at liftoff, and will issue no further launch permits until it reports. The satellite's first pictures are due next week.
  angles:
    technology: "Rocket engine printed in one piece carries satellite to orbit"
    money: "Rocket builder charges $6 million, sees profit at eight launches"
    environment: "Spaceport schedule alarms wardens after 90 tern nests abandoned"
    law: "Regulator halts launch permits over trawler in exclusion zone"
- topic: archaeology
  title: "Survey reveals buried town beneath fields near Ashkelly"
  body: >-
    Archaeologists have mapped an entire buried town beneath barley fields outside Ashkelly, complete with streets, wells and a market square. They believe it is Old Carrowen, a wool port that disappears from tax rolls after a flood 700 years ago and survives only in a local ballad. Not a spade was lifted: a driverless buggy towed radar across the site for twelve nights, and software stitched the echoes into a three-dimensional plan. Word has evidently spread, because police arrested two men with metal detectors there on Sunday and are now patrolling after dark. A small trial dig is planned for July, with 60 places reserved for local children and their parents. "My grandfather always said the plough rang differently in that corner," said the landowner, Tobiah Wrenfield. "We thought he was making it up."
  angles:
    heritage: "Buried town may be wool port lost 700 years ago"
    technology: "Driverless radar buggy maps buried town in twelve nights"
    law: "Police arrest two men with metal detectors at buried town"
    families: "Children and parents get 60 places on buried town dig"
- topic: medicine
  title: "Vaccine patch passes large trial at Belisar Institute"
  body: >-
    A vaccine delivered through a stamp-sized skin patch has passed its final trial, the Belisar Institute reported on Wednesday. Among 8,000 volunteers, it cut hospital admissions for marsh fever by 71 percent, with mild itching the most common complaint. The patch carries hundreds of sugar spikes that dissolve in the skin within a minute, and it stays potent for six months without a refrigerator. Parents in the study were allowed to apply it at home, and many said their toddlers slept through the whole business. At $1.20 a dose, it would cost clinics about a third as much as the present injection. Lead researcher Ifeoma Drassler cautioned that nobody yet knows how long protection lasts. Her team will follow the volunteers for three more years and publish an update each autumn.
  angles:
    health: "Vaccine patch cuts marsh fever admissions by 71 percent"
    technology: "Vaccine patch uses dissolving sugar spikes and needs no refrigerator"
    families: "Parents apply vaccine patch at home while toddlers sleep"
    money: "At $1.20, vaccine patch would cost far less than injection"
- topic: astronomy
  title: "Mount Ilvery observatory discovers comet visible this winter"
  body: >-
    Astronomers at Mount Ilvery have discovered a comet that should be visible to the naked eye by December. It was picked out through the observatory's brass telescope, installed in 1889 and still turned by its original clockwork, during a routine check of old star charts. The find comes at an awkward moment for the staff, since seven of the twelve night technicians have received redundancy notices and their union is balloting for a strike. Down in the valley, the council has agreed to dim streetlights during the comet's passage, a step ecologists say will also help a dwindling colony of bats. Primary schools are arranging Friday viewing evenings, with blankets and cocoa provided. Discoverer Anselm Kuroda advised people not to put it off. The comet will next return in roughly 4,000 years.
  angles:
    heritage: "Brass telescope installed in 1889 picks out new comet"
    jobs: "Technicians face redundancy at observatory that discovered new comet"
    environment: "Dimming streetlights for comet will help dwindling bat colony"
    families: "Primary schools arrange Friday evenings to view new comet"
- topic: geothermal
  title: "Flooded Penhallick mine starts supplying heat to town"
  body: >-
    Warm water from the flooded Penhallick coal mine began heating 1,100 homes this week, the first stage of a network intended to reach the whole town. The pumps sit in the colliery's 1902 winding house, which has been restored with its ironwork and miners' memorial intact. Tenants will pay a flat $48 a month, roughly half what most spent on heating last winter. For doctors at the local surgery, the attraction is drier bedrooms; they link cold, damp housing to some 200 chest infections a year. The scheme has taken on 18 apprentice pipe fitters, several of them descended from men who worked the seams. "That pit took plenty from us," said retired miner Idris Vantry, who opened the first valve. "It is about time it gave something back."
  angles:
    heritage: "Restored 1902 winding house holds pumps for mine heating"
    money: "Mine water heating roughly halves bills to $48 a month"
    health: "Doctors look to mine heat against damp and chest infections"
    jobs: "Mine heating scheme takes on 18 apprentice pipe fitters"
- topic: wildlife
  title: "Frog thought extinct found alive in Tamuri gorge"
  body: >-
    A frog last recorded sixty years ago has been found alive in the Tamuri gorge, biologists confirmed on Thursday. About 150 copper reed frogs survive along a single stream, whose flow has shrunk by a third as summers have grown hotter. Researchers traced them with solar-powered microphones and a program trained to recognise their call among thousands of hours of waterfall noise. Within hours of the announcement, campaigners asked the provincial court to suspend a logging permit covering the slopes above. Elders in the nearest village were less surprised than the scientists. The frog appears on their ceremonial drums, and its song traditionally marked the first day of planting. "We told them where to listen," said village head Oneka Tuvalo. The exact location is being withheld to discourage visitors.
  angles:
    environment: "Rediscovered frogs survive along one stream shrinking in hotter summers"
    technology: "Solar-powered microphones trace lost frog through waterfall noise"
    law: "Campaigners ask court to suspend logging permit after frog find"
    heritage: "Rediscovered frog's song traditionally marked first day of planting"
- topic: batteries
  title: "Salt battery developer opens first factory in Korvath"
  body: >-
    Natrell Works opened its first factory in Korvath on Tuesday, bringing a battery based on common salt out of the laboratory after eleven years of research. The plant will employ 420 people, with first interviews promised to those laid off when the town's tyre works closed. In independent safety tests the cells did not catch fire or release toxic fumes, even when crushed and pierced with nails. A home storage unit will sell for $2,900, about 40 percent below comparable models, although it is as bulky as a wardrobe. One cloud hung over the ribbon cutting: a former partner, Quillon Labs, is suing over two patents and wants deliveries blocked. Founder Zsofia Marangwe called the claim baseless and said the first lorries would leave on schedule next month.
  angles:
    jobs: "Salt battery plant will employ 420 after tyre works closure"
    health: "Salt batteries show no fire or fumes in safety tests"
    money: "Home salt battery to sell 40 percent below comparable models"
    law: "Former partner sues salt battery maker over two patents"
- topic: sleep
  title: "Study finds later mornings give teenagers more sleep"
  body: >-
    Teenagers slept 43 minutes longer each night when lessons began an hour later, according to a two-year study by the University of Marrowdene. The researchers followed 3,200 pupils and recorded a fifth fewer cases of depression among the late starters, along with fewer headaches. Parents were divided. Many welcomed calmer breakfasts, but those with younger children struggled to manage two separate school runs. The teachers' union says its members now finish after five o'clock, and it wants an evening allowance before agreeing to any permanent change. There is also the matter of buses, since running a second morning service cost the district $610,000 a year. "We assumed they would simply go to bed later," said the study's author, Leopold Nkemelu. "To our surprise, most of them did not."
  angles:
    health: "Depression cases fall by a fifth when teenagers start later"
    families: "Later lessons bring parents calmer breakfasts but two school runs"
    jobs: "Teachers' union wants evening allowance if later lessons stay"
    money: "Buses for later lessons cost district $610,000 a year"
- topic: oceans
  title: "Expedition locates wreck of the Amaranth Belle off Sorvay"
  body: >-
    An ocean survey has located the wreck of the steamer Amaranth Belle, upright and largely intact, two kilometres down off Sorvay. The ship vanished in 1911 with 84 emigrants aboard, a loss still marked each November by the tolling of the harbour bell. She was found by an untethered robot submarine that can search for three days on one charge and choose its own targets. Pictures show the hull smothered in rare cold-water corals, forming a reef that shelters at least 40 species on an otherwise bare seabed. A salvage firm has already claimed the cargo, but government lawyers will ask the maritime court to declare the site a protected grave. Expedition chief Ragnhild Obuya said nothing had been touched. Her crew held a minute's silence before sailing home.
  angles:
    heritage: "Steamer lost in 1911 with 84 emigrants is found"
    technology: "Robot submarine that chooses its own targets finds wreck"
    environment: "Rare corals turn steamer wreck into reef for 40 species"
    law: "Government lawyers seek to protect wreck claimed by salvage firm"
- topic: chemistry
  title: "Researchers identify bacteria that break down dye waste"
  body: >-
    Bacteria scraped from a factory drain can break down textile dye in less than a day, chemists at Ostrevale College have found. In a trial on the River Lumm, treated wastewater ran clear and mayflies returned to a stretch that had been lifeless for decades. The microbes also destroy a compound linked to bladder cancer, which has turned up in eleven village wells downstream. Mill owners have their own reason to be interested, as the process costs 30 cents a tonne against $2 for chemical treatment. Inspectors have given the valley's four mills until June to meet discharge limits or face prosecution. "We searched hot springs on three continents," said project leader Farida Quennell, "and the thing we wanted was living behind the bus station." A larger trial starts in February.
  angles:
    environment: "Mayflies return to river after bacteria clear dye waste"
    health: "Bacteria destroy dye compound linked to bladder cancer"
    money: "Bacteria cut dye treatment cost to 30 cents a tonne"
    law: "Dye mills face prosecution unless they meet June discharge limits"
- topic: nuclear
  title: "Research reactor at Veldhorn to close after six decades"
  body: >-
    The Veldhorn research reactor will shut for good next September, its governing board has decided, after inspections found corrosion in the cooling pool. Hospitals rely on it for isotopes used in 50,000 cancer scans a year, and radiologists warn that patients could wait weeks longer while other supplies are arranged. Of the 310 staff, only 90 will be kept on for dismantling; union leaders are demanding retraining for the rest. The clean-up is budgeted at $380 million, nearly twice the sum set aside. Architectural historians, for their part, hope to save the turquoise dome and its 1963 control room, which retains every original dial. "She has been a faithful old machine," said director Casimir Adeyo. Experiments already booked will go ahead, but no new proposals are being accepted.
  angles:
    health: "Reactor closure could leave patients waiting longer for cancer scans"
    jobs: "Only 90 of 310 staff to stay when reactor shuts"
    money: "Reactor clean-up to cost nearly twice the sum set aside"
    heritage: "Historians hope to save reactor's dome and 1963 control room"
- topic: volcanoes
  title: "Scientists map large magma chamber beneath Mount Sabrakan"
  body: >-
    Geologists have mapped a magma chamber beneath Mount Sabrakan that is twice as large as previously thought, though they see no sign of an imminent eruption. The team turned a disused fibre-optic cable into thousands of tremor sensors by firing laser pulses along it and timing the reflections. Their survey also found carbon dioxide seeping into cellars on the southern slope, where three residents have been treated for dizziness. As a precaution, the village school will move to the far side of the valley, adding half an hour to the journey for 140 children. Curators are drawing up a rescue plan for the frescoes in a 12th-century monastery near the summit. "The mountain has not changed," said volcanologist Teodora Malunde. "We are just seeing it properly for the first time."
  angles:
    technology: "Disused fibre-optic cable becomes tremor sensors to map magma"
    health: "Three treated for dizziness as volcano gas seeps into cellars"
    families: "Volcano precaution moves village school for 140 children"
    heritage: "Curators plan rescue of 12th-century frescoes near volcano summit"
- topic: solar
  title: "Floating solar farm completed on Lake Ondimba reservoir"
  body: >-
    The last of 70,000 panels was towed into place on Lake Ondimba on Friday, completing the region's first floating solar farm. By shading the reservoir, the array is expected to reduce evaporation and curb the algal blooms that killed thousands of fish last summer. Its output will give 22 rural schools reliable electricity, allowing pupils to stay for evening homework clubs. The opening was boycotted by some of the people who built it, however: 160 installers say a subcontractor owes them two months' wages. Lakeside boat owners have separately lodged a court challenge, arguing that the water authority fenced off public moorings without consultation. The authority's chair, Benedikta Sowande, promised to meet both groups next week. Power should begin flowing once a final cable has been tested.
  angles:
    environment: "Floating solar farm expected to curb blooms that killed fish"
    families: "Floating solar farm will power homework clubs at rural schools"
    jobs: "Solar farm installers say they are owed two months' wages"
    law: "Boat owners go to court over moorings at solar farm"
- topic: robotics
  title: "Lightweight walking suit unveiled by Harnwick university engineers"
  body: >-
    Engineers at Harnwick Polytechnic have unveiled a powered walking suit light enough to be worn under ordinary trousers. Instead of a rigid frame, it uses woven cables that tighten like tendons, guided by a chip that learns the wearer's stride in twenty steps. Stroke patients who tested it for six months had half as many falls as those using a stick. A child's version, which can be let out as its owner grows, has already allowed seven-year-old Milo Ferreby to walk to school with his brother. "He complains about the hill now, like everybody else," his mother said. The main obstacle is the $9,500 price, which insurers have so far declined to cover. The inventors hope to begin small-scale production next spring and are seeking volunteers for a further study.
  angles:
    technology: "Walking suit's chip learns wearer's stride in twenty steps"
    health: "Stroke patients in walking suit have half as many falls"
    families: "Powered suit lets seven-year-old walk to school with brother"
    money: "Insurers decline to cover walking suit's $9,500 price"
- topic: climate
  title: "Drillers recover record ice core from Hestmark glacier"
  body: >-
    A research team has pulled a 600-metre ice core from the Hestmark glacier, the longest ever recovered in the range. Its upper layers show that the past twenty summers were the warmest in 9,000 years, and the glacier is now thinning by two metres annually. Deeper down lies a band of lead dust from ancient silver smelters, evidence that mining in the valley began five centuries earlier than historians believed. The achievement came at a cost. Two drillers were flown out with severe frostbite, prompting a review of cold-weather safety at the camp. The 45 porters who carried the ice down, meanwhile, won a doubling of their daily pay after refusing to leave base. Glaciologist Yevgenia Tarrowe said half the core would be stored untouched for future researchers.
  angles:
    environment: "Ice core shows recent summers were warmest in 9,000 years"
    heritage: "Glacier ice pushes valley's silver mining back five centuries"
    health: "Ice core drillers flown out with frostbite, prompting safety review"
    jobs: "Porters on ice core expedition win doubling of daily pay"
- topic: research
  title: "Corvane Institute withdraws twelve papers on memory drug"
  body: >-
    The Corvane Institute has withdrawn twelve papers on an experimental memory drug after concluding that key results were fabricated. The problem came to light when image-matching software found the same brain scan, rotated and cropped, in five different experiments. Prosecutors have opened a fraud investigation and seized laboratory notebooks, though no one has been charged. Doctors are contacting 230 trial patients, who have been told to stop taking the tablets and come in for liver tests. The institute must also repay $14 million in grants, about a quarter of its annual budget. With the laboratory closed, 19 junior researchers will lose their contracts at the end of the month. "We did honest work on a rotten foundation," said one of them, Hamid Verlaine. An outside panel will report in the autumn.
  angles:
    technology: "Image-matching software exposes repeated scan in memory drug papers"
    law: "Prosecutors open fraud investigation into memory drug results"
    health: "Memory drug patients told to stop tablets, get liver tests"
    money: "Institute must repay $14 million over fabricated drug results"
    jobs: "Memory drug laboratory closure costs 19 junior researchers their contracts"
- topic: meteorites
  title: "Meteorite that struck Pellam village hall is confirmed rare"
  body: >-
    The rock that crashed through the roof of Pellam village hall last month is a rare carbon-rich meteorite older than the Earth, laboratory tests have confirmed. It split an oak beam carved in 1640, and conservators intend to leave the scar visible as part of the building's history. The playgroup that normally meets there has been without a home ever since, leaving 25 families to share out childcare in their kitchens. Help may come from the stone itself, for a collector has offered $180,000, more than four times the repair bill. First the parish must defeat a legal claim from the state museum, which says that the law makes all such finds public property. "It came an awfully long way to cause this much paperwork," said the caretaker, Winifred Azikiwe.
  angles:
    heritage: "Meteorite scar to stay on oak beam carved in 1640"
    families: "Meteorite leaves playgroup homeless and 25 families sharing childcare"
    money: "Collector offers $180,000 for meteorite that hit village hall"
    law: "State museum makes legal claim to village hall meteorite"
- topic: botany
  title: "Botanists grow living plants from 300-year-old seeds"
  body: >-
    Botanists at the Quarrendel Garden have raised eleven healthy plants from seeds that lay forgotten for 300 years. The packet was discovered in the medicine chest of a ship's surgeon, together with a diary describing one of the earliest voyages to the Ilmaro islands. The species, a blue-flowered mallow, has since died out there, and conservationists hope that replanting it will save a native bee now short of food. Pupils from a neighbouring school have been trusted with two of the seedlings and measure them every morning before lessons. The success has also secured the posts of six gardeners whose nursery had been due to close. "For nine weeks we were watering a tray of dirt," said curator Esteban Holloway-Rui. The first flowers are expected in late June.
  angles:
    heritage: "Seeds from ship's surgeon's chest grow after 300 years"
    environment: "Replanting revived mallow could save native island bee"
    families: "School pupils trusted with seedlings grown from forgotten seeds"
    jobs: "Success with forgotten seeds secures posts of six gardeners"
