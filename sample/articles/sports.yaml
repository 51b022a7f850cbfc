- topic: football
  title: "Carrowdale Athletic win promotion with last-minute goal at home"
  body: >-
    Carrowdale Athletic won promotion on Saturday when Emeka Lindqvist headed in a last-minute corner to beat Stourmouth Rovers 2-1. Going up is worth about 6 million pounds in television income, enough to clear the club's debts. It also ends a wait stretching back to 1958, and the two survivors of that side were brought out to hold the trophy. The afternoon was marred by a pitch invasion in which police made twelve arrests, and the league has opened a disciplinary inquiry. Captain Rui Ashdown missed the celebrations altogether, having been taken to hospital with a broken ankle before half-time. "He listened on the radio in the X-ray queue," said manager Glenda Prokop. "I am told the whole department knew when we scored."
  angles:
    money: "Promotion worth 6 million pounds will clear Carrowdale Athletic's debts"
    heritage: "Carrowdale Athletic end promotion wait stretching back to 1958"
    law: "Police arrest twelve in pitch invasion after Carrowdale's promotion"
    health: "Carrowdale captain misses promotion celebrations with broken ankle"
- topic: marathon
  title: "Newcomer Tesfaye Orrin wins Veldmouth marathon in course record"
  body: >-
    Tesfaye Orrin won the Veldmouth marathon at his first attempt on Sunday, breaking away on the harbour climb to finish in a course record of two hours and nine minutes. Behind him, unseasonable warmth took its toll, and medics treated 64 runners for heat exhaustion. Organisers had done away with plastic bottles, handing out water in seaweed pouches that kept four tonnes of waste off the streets. Spectators followed the field through timing chips woven into the race bibs, which sent each runner's position to a live map every ten seconds. Earlier, 2,500 children from 30 schools had run the final mile, many towing a parent. Orrin said he had not known about the record until a steward shouted it at him on the last bend.
  angles:
    health: "Medics treat 64 Veldmouth marathon runners for heat exhaustion"
    environment: "Veldmouth marathon swaps plastic bottles for seaweed water pouches"
    technology: "Chips in bibs put Veldmouth marathon runners on live map"
    families: "Children from 30 schools run Veldmouth marathon's final mile"
- topic: rugby
  title: "Hexworth Bulls confirm move to new riverside rugby stadium"
  body: >-
    Hexworth Bulls will move to a 15,000-seat riverside stadium in two years, the rugby club told members on Thursday. Construction will employ 450 people, and the builder has undertaken to train 40 local apprentices. The move means leaving Tanyard Lane, the club's home since 1883, although its wooden grandstand will be taken apart and given to a museum. Naturalists are unhappy that the car park will cover a water meadow where lapwings nest. Supporters have a worry of their own, as season tickets are to rise by a fifth to help repay the loan. "I shall miss the old place dreadfully," said chairman Osric Devaraj, "but I shall not miss the showers, and neither will any team that has ever visited us."
  angles:
    jobs: "Hexworth Bulls stadium will employ 450 and train 40 apprentices"
    heritage: "Hexworth Bulls to leave Tanyard Lane, their home since 1883"
    environment: "Hexworth Bulls stadium car park will cover lapwing nesting meadow"
    money: "Hexworth Bulls season tickets rise by a fifth for stadium"
- topic: rowing
  title: "Ellisfort crew take the Amberwater regatta by two feet"
  body: >-
    Ellisfort Rowing Club won the Amberwater regatta by two feet on Saturday, catching the holders, Nunsferry, in the last ten strokes. Their boat was fitted with 3D-printed riggers and oar sensors that showed the cox how hard each rower was pulling. Nunsferry have appealed to the sport's tribunal, arguing that live data is forbidden under the race rules. The winners drank cider from a pewter jug, as every victorious crew has done since 1829. They did not throw their cox in, however, because a sewage overflow upstream had polluted the river and killed hundreds of roach earlier in the week. "I have never been so glad to stay dry," said the cox, Philippa Nwosu, who had lost her voice by the halfway post and steered the rest in silence.
  angles:
    technology: "Oar sensors and 3D-printed riggers carry Ellisfort to regatta win"
    law: "Nunsferry appeal to tribunal over Ellisfort's Amberwater regatta win"
    heritage: "Amberwater regatta winners keep cider tradition dating from 1829"
    environment: "Sewage overflow kills hundreds of roach before Amberwater regatta"
- topic: cricket
  title: "Wendlecombe beat Oxley Parva to lift the county cricket cup"
  body: >-
    Wendlecombe lifted the county cricket cup on Sunday, beating Oxley Parva by three wickets with an over to spare. The winning runs came from 15-year-old schoolboy Arjun Pellow, batting with his father while his mother kept the score. Oxley had lost their opener early, when he was struck on the helmet and withdrawn after failing a concussion test. It was the first final to use ball-tracking cameras, a system built from six ordinary phones that overturned two decisions. That the match took place at all was thanks to the ground staff, who called off a strike on Friday after being offered year-round contracts. "He told me to stop swinging and leave it to him," said the elder Pellow. "I did as I was told."
  angles:
    families: "Schoolboy bats with his father to win Wendlecombe the cup"
    health: "Oxley opener fails concussion test in county cricket cup final"
    technology: "Ball-tracking system built from six phones debuts in cricket final"
    jobs: "Ground staff call off cricket final strike for year-round contracts"
- topic: cycling
  title: "Maren Iturbe seals Tour of Calvessa on final mountain stage"
  body: >-
    Maren Iturbe won the Tour of Calvessa on Sunday, attacking four miles from the last summit to overturn a deficit of 50 seconds. Her victory may be the last for the Solvane team, whose 38 riders and mechanics will be out of work in December unless a new backer appears. She collects 120,000 euros, after organisers doubled the prize to match the men's race. The stage was closed to the usual convoy of publicity trucks to protect nesting vultures in the gorge. Police, meanwhile, searched a rival team's hotel before dawn and questioned a doctor as part of a doping investigation. Iturbe said she had not planned the attack. "I looked round and everybody seemed as tired as I was," she said, "so I went."
  angles:
    jobs: "Calvessa winner's team faces 38 job losses without new backer"
    money: "Iturbe collects 120,000 euros as Tour of Calvessa doubles prize"
    environment: "Tour of Calvessa bars publicity trucks to protect nesting vultures"
    law: "Police search Tour of Calvessa team hotel in doping investigation"
- topic: swimming
  title: "Regional swimming championships return to the reopened Tarnside Baths"
  body: >-
    The regional swimming championships returned to Tarnside Baths at the weekend, with the home club taking nine titles in its newly reopened pool. Competitors raced beneath a stained-glass roof from 1911, restored pane by pane over three years. The water is now warmed by waste heat piped from computer servers in the basement. A new filter system uses far less chlorine, and team doctors reported that swimmers with asthma had needed their inhalers much less often. From Monday the pool goes back to the public, starting with free lessons for every child under eight in the borough. Backstroke champion Liesl Amankwah admitted to one difficulty with the surroundings. "You keep wanting to look at the ceiling," she said, "and I nearly missed the wall."
  angles:
    heritage: "Swimmers race beneath restored 1911 stained glass at Tarnside Baths"
    technology: "Computer servers warm the championship pool at Tarnside Baths"
    health: "Less chlorine at Tarnside Baths helps swimmers with asthma"
    families: "Tarnside Baths offers free lessons for every child under eight"
- topic: basketball
  title: "Dorrance Comets withdraw from basketball league in mid-season"
  body: >-
    The Dorrance Comets withdrew from the basketball league on Tuesday with eleven games still to play, and their results have been struck from the table. Players and office staff have gone unpaid since October, and their union is helping 27 of them to look for other work. Accounts show debts of 2.3 million dollars, leaving season ticket holders with little hope of a refund. Prosecutors have charged the owner, Vaughn Castellane, with forging a bank guarantee, which he denies. The collapse also closes a youth academy attended by 200 children, whose parents are trying to keep practices going in a school gym. Coach Tamsin Oduya learned the news when her key card stopped working. "We had won four in a row," she said.
  angles:
    jobs: "Dorrance Comets players and staff unpaid since October seek work"
    money: "Dorrance Comets debts leave ticket holders little hope of refund"
    law: "Dorrance Comets owner charged with forging a bank guarantee"
    families: "Dorrance Comets collapse closes youth academy for 200 children"
- topic: tennis
  title: "Qualifier Zofia Marchetti-Lund wins the Belhaven Sands tennis open"
  body: >-
    Zofia Marchetti-Lund, who had to qualify for the tournament, won the Belhaven Sands tennis open in three sets on Saturday against top seed Carys Denholm. Only fourteen months ago she had surgery on her spine and was warned that she might never serve without pain. She travels with her two-year-old twins and thanked the event's new creche for letting her sleep before matches. Match point was called by an electronic system that uses twelve cameras to place the ball within two millimetres. Its arrival has cost 45 line judges their summer work, and several handed out protest leaflets at the gate. Denholm, gracious in defeat, said that she had tried everything she knew and then a few things she did not.
  angles:
    health: "Marchetti-Lund wins tennis open fourteen months after spine surgery"
    families: "Mother of twins thanks creche after Belhaven Sands tennis win"
    technology: "Twelve-camera electronic system calls match point at Belhaven Sands"
    jobs: "Belhaven Sands tennis open drops 45 line judges, prompting protest"
- topic: skiing
  title: "Downhill ski races at Mount Ferrane cancelled for this winter"
  body: >-
    Next month's downhill ski races at Mount Ferrane have been cancelled, organisers announced on Monday after inspecting a course that is still mostly grass. Scientists say that winters on the mountain have warmed by two degrees in forty years, and its glacier has shrunk by half. Hotels expect to lose 8 million euros in bookings during what is normally their best week. Some 260 seasonal workers, from lift operators to cooks, have been told not to come. The races had been held every winter since 1931, opening with a torchlit descent on wooden skis that villagers now intend to make on foot. "We looked at the sky every morning for six weeks," said race director Ottavio Brenneke. "In the end we had to look at the calendar."
  angles:
    environment: "Mount Ferrane ski races cancelled as winters warm and glacier shrinks"
    money: "Cancelled Mount Ferrane races to cost hotels 8 million euros"
    jobs: "Mount Ferrane ski cancellation leaves 260 seasonal workers without jobs"
    heritage: "Mount Ferrane loses ski races held every winter since 1931"
- topic: sailing
  title: "Yacht Petrel's Errand finishes first in Three Capes race"
  body: >-
    Petrel's Errand crossed the line first in the Three Capes race on Wednesday night, completing 900 miles in just under four days. The yacht rides on carbon foils that are adjusted by software fifty times a second, lifting the hull clear of the waves. Her crew sailed the last day short-handed after bowman Joaquim Tregear was airlifted off with broken ribs and hypothermia. Along the way they towed a fine net for marine researchers and found plastic fragments in every one of 30 samples, even far from land. Skipper Annika Baptiste was met on the quay by a brass band and a tray of bacon rolls. The rest of the fleet, becalmed off the final headland, is not expected in until Friday.
  angles:
    technology: "Software-adjusted carbon foils lift Petrel's Errand to Three Capes win"
    health: "Three Capes bowman airlifted with broken ribs and hypothermia"
    environment: "Three Capes race winners find plastic in every sea sample"
- topic: boxing
  title: "Delphine Achterberg retains lightweight title on points in Corsley"
  body: >-
    Delphine Achterberg kept her lightweight title on Friday night, outpointing Mina Szabados over ten hard rounds in Corsley. The challenger's camp has lodged a formal complaint with the boxing board, alleging that one judge once managed the champion. Szabados spent the night in hospital with a fractured eye socket, though a brain scan was clear. The bout was the last at the Drovers' Hall, which has staged boxing since 1908 and closes next month. Pay-per-view sales brought in 1.4 million pounds, a record for the promoter. Achterberg, who still coaches at her old school, had reserved two rows for pupils and their parents. "I could hear them over my own corner," she said, "and some of the advice was better."
  angles:
    law: "Challenger complains to boxing board over judge in Achterberg bout"
    health: "Szabados in hospital with fractured eye socket after title bout"
    heritage: "Achterberg bout ends boxing at Drovers' Hall, staged since 1908"
    money: "Achterberg title bout takes 1.4 million pounds in pay-per-view sales"
    families: "Achterberg reserves title bout seats for pupils and their parents"
- topic: golf
  title: "Saltmarrow Links chosen to host national golf championship"
  body: >-
    Saltmarrow Links will host the national golf championship in three years' time, having been chosen ahead of four larger courses. Laid out by a lighthouse keeper in 1874, it retains its original stone walls and a bunker made from a wrecked herring boat. The club has promised to stop using pesticides and to rope off the dunes where natterjack toads breed. It expects to take on 25 greenkeepers and about 300 temporary stewards and caterers. One obstacle remains: ramblers have gone to court to stop a coastal footpath being closed for the tournament, and a hearing is due in the autumn. Club secretary Moira Vantongeren said the players should come prepared. "There was a calm day here once," she said, "but I was away."
  angles:
    heritage: "Golf championship goes to links laid out in 1874"
    environment: "Saltmarrow Links to drop pesticides and protect natterjack toads"
    jobs: "Saltmarrow Links to take on 25 greenkeepers for championship"
    law: "Ramblers go to court over Saltmarrow golf footpath closure"
- topic: hockey
  title: "Norrvik Wolverines clinch ice hockey title in double overtime"
  body: >-
    The Norrvik Wolverines are ice hockey champions after Pavel Okonkwo scored in the second period of overtime to beat the Ashgrove Pilots 3-2. Nobody in the arena saw the puck cross the line, but a microchip inside it signalled the goal from beneath the goaltender's pad. Demand for seats had pushed resale prices to 700 dollars, nearly ten times face value. The consumer regulator is now investigating a broker accused of buying up 2,000 tickets under false names. With the game ending long after midnight, the town's schools agreed to open two hours late so that children could sleep before the parade. "I was already skating back to defend," Okonkwo said. "Then the light came on and everyone landed on me."
  angles:
    technology: "Microchip in puck signals Norrvik Wolverines' title-winning goal"
    money: "Resale prices hit 700 dollars for Wolverines' hockey title game"
    law: "Regulator investigates ticket broker after Norrvik Wolverines title game"
    families: "Schools open late so children can sleep after Wolverines win"
- topic: racing
  title: "Outsider Paper Lantern wins the Thornavon Gold Plate"
  body: >-
    Paper Lantern, a 40-1 outsider, won the Thornavon Gold Plate by a neck on Saturday after the favourite faded on the hill. The mare cost her owners just 3,000 pounds and has now earned them 250,000 in a single afternoon. Two jockeys fell at the last fence, and both walked away with bruises, crediting the inflatable safety vests made compulsory this season. Stable hands wore yellow armbands in the parade ring to press their claim for overtime pay and one weekend off in two. In keeping with a custom dating from 1786, winning rider Saoirse Mbatha was presented with her own weight in cheese. "For once I wish I had eaten breakfast," she said. Trainer Hugo Lestrange plans to rest the mare until spring.
  angles:
    money: "Mare bought for 3,000 pounds earns 250,000 in Gold Plate"
    health: "Fallen Gold Plate jockeys credit safety vests after walking away"
    jobs: "Stable hands press overtime pay claim at Thornavon Gold Plate"
    heritage: "Gold Plate rider wins weight in cheese under 1786 custom"
- topic: motorsport
  title: "Ilse Karamanlis wins Blackfen Forest rally by eleven seconds"
  body: >-
    Ilse Karamanlis won the Blackfen Forest rally by eleven seconds on Sunday, holding her lead through a final stage run in thick fog. Hers is the first electric car to take the event, thanks to a battery pack that mechanics can swap in ninety seconds. Its maker, Torvane Motors, said that it would hire 70 engineers and fitters to build cars for other teams. Two stages had been rerouted to keep the noise away from a colony of rare woodland grouse. Saturday's running was halted for an hour when police arrested three men for moving direction signs, and they have been charged with endangering drivers. "I saw nothing for nine miles," Karamanlis said. "My co-driver talked, and I chose to believe him."
  angles:
    technology: "Swappable battery gives electric car first Blackfen Forest rally win"
    jobs: "Blackfen rally winner's car maker to hire 70 engineers and fitters"
    environment: "Blackfen Forest rally rerouted away from rare woodland grouse"
    law: "Three men charged after moving Blackfen Forest rally signs"
- topic: netball
  title: "Netball league to expand to twelve teams next season"
  body: >-
    The national netball league will grow from ten teams to twelve next season, with places going to the Ivelbridge Herons and Castlemoor Sparks. Under an agreement with the players' union, every squad member will have a full-time contract and a minimum salary for the first time. The expansion is paid for by a broadcast deal worth 9 million pounds over five years. Each club must run a junior section and offer childcare at its home matches. Sprung floors will also become compulsory, after a study found that knee ligament injuries were twice as common on hard courts. "I have been marking essays on the team coach for eight years," said Herons captain Bronwen Adichie. "It will be strange just to look out of the window."
  angles:
    jobs: "Netball players win full-time contracts and a minimum salary"
    money: "Broadcast deal worth 9 million pounds pays for netball expansion"
    families: "Netball clubs must run junior sections and offer match childcare"
    health: "Netball league requires sprung floors to cut knee ligament injuries"
- topic: surfing
  title: "Local surfer Jago Penhallow takes title at Morvoren Bay"
  body: >-
    Jago Penhallow won the Morvoren Bay surfing title on his home beach on Sunday, finding a near-perfect wave with forty seconds left in the final. The contest almost did not happen, since a fish farm had obtained an injunction closing the access road, which a judge lifted only on Friday. Competitors spent their rest day planting 5,000 tufts of marram grass to repair dunes eroded by winter storms. Between heats, veterans rode the flat elm boards that the village's coffin maker first shaped in the 1920s. Penhallow, 19, was carried up the sand by his four younger sisters, all pupils at the children's surf school run by their mother. "They dropped me twice," he said, "and I think the second time was deliberate."
  angles:
    law: "Judge lifts injunction in time for Morvoren Bay surfing contest"
    environment: "Morvoren Bay surfers plant marram grass to repair eroded dunes"
    heritage: "Veterans ride 1920s-style elm boards at Morvoren Bay contest"
    families: "Four younger sisters carry surfing champion Penhallow up the sand"
- topic: athletics
  title: "Yevgenia Thistlewood breaks national pole vault record at Lowenstow"
  body: >-
    Yevgenia Thistlewood broke the national pole vault record at the Lowenstow games on Saturday, clearing 4.88 metres at her final attempt. She had rebuilt her run-up over the winter with motion-capture software, which showed that she was slowing two strides before take-off. The old mark had stood for 31 years, and its holder handed over the bamboo pole that has been passed between record breakers since 1924. Thistlewood spoke afterwards about the depression that kept her out for a whole season, urging other athletes to seek treatment early. The jump earns her a bonus of 25,000 pounds, which she said would pay off the loan she took out to buy equipment. The bar wobbled for several seconds. "I asked it very politely to stay," she said.
  angles:
    technology: "Motion-capture software helps Thistlewood break pole vault record"
    heritage: "Record breaker Thistlewood inherits bamboo pole passed down since 1924"
    health: "Pole vaulter Thistlewood urges early treatment after her own depression"
    money: "Pole vault record earns Thistlewood bonus of 25,000 pounds"
- topic: baseball
  title: "Tamarack Falls Millers to move baseball team to Redwick"
  body: >-
    The Tamarack Falls Millers will play their baseball in Redwick from next spring, the owners said on Wednesday, moving the team ninety miles down the valley. The city of Tamarack Falls is suing for breach of a ballpark lease that has six years left to run. About 180 ushers, cooks and groundskeepers will lose their jobs when the season ends. Redwick's new park stands on a cleaned-up chemical dump, where a restored marsh beyond the outfield has already attracted herons. Left behind is a junior league of 400 children, whose coaching and uniforms the Millers have always provided. "My boy asked me who we support now," said longtime fan Dolores Ishikawa, outside the shuttered ticket office. "I told him I needed a few days."
  angles:
    law: "Tamarack Falls sues departing Millers for breach of ballpark lease"
    jobs: "Millers move will cost 180 ballpark workers their jobs"
    environment: "Millers' new ballpark turns chemical dump into marsh for herons"
    families: "Millers move leaves behind junior league of 400 children"
