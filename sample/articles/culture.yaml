- topic: opera
  title: "Valdermouth Opera House reopens after three years of repairs"
  body: >-
    The Valdermouth Opera House reopened on Saturday after three years of repairs, with a full audience rising to applaud before a note had been sung. Overhead was a painted ceiling from 1874 that restorers had uncovered beneath six coats of cream emulsion. The work cost 31 million dollars, nearly double the first estimate, and the cheapest seats have gone up from 18 dollars to 27. Much of the delay came from asbestos found behind the boxes; former stagehands are being offered free lung checks as a precaution. Backstage, computer-controlled winches have replaced the hemp ropes and can change a whole set in 40 seconds. "I used to have time for a sandwich," said the stage manager, Ottilie Brandvold. The opening season runs until May.
  angles:
    heritage: "Opera house restorers uncover painted ceiling from 1874"
    money: "Cheapest opera seats rise to 27 dollars after costly repairs"
    health: "Former opera stagehands offered lung checks after asbestos find"
    technology: "Computer-controlled winches change opera sets in 40 seconds"
- topic: festivals
  title: "Larkmire folk festival moves to a disused airfield"
  body: >-
    The Larkmire folk festival will leave its riverside meadow next summer for a disused airfield nine miles away, organizers announced on Tuesday. They had little choice. A magistrate revoked the meadow's license in October after finding that the music had overrun the midnight curfew on all three nights. Naturalists welcomed the move, saying that nesting curlews on the neighboring marsh had fallen from 22 pairs to seven since the crowds began coming. The larger site has room for a quiet family campground, with a supervised play tent and free entry for children under 12. But the village will miss the trade, which shopkeepers put at 400,000 dollars each year. "That weekend pays for my winter," said Dermot Achterberg, who runs the grocery beside the bridge.
  angles:
    law: "Magistrate revokes folk festival's meadow license over midnight curfew"
    environment: "Folk festival move welcomed after fall in nesting curlews"
    families: "Larkmire festival adds family campground and free entry for children"
    money: "Village shopkeepers to lose 400,000 dollars as festival leaves"
- topic: games
  title: "Pocket Heron delays its sailing game until next spring"
  body: >-
    The game studio Pocket Heron has postponed Saltwake, its long-awaited sailing adventure, until next spring, five weeks before it was due to go on sale. In a letter to players, director Yevgenia Marsoulis blamed the software that simulates each wave, which still crashes older consoles whenever a storm blows up. The delay follows a vote by the studio's 85 developers to form a union, whose first agreement ends compulsory weekend shifts and guarantees paid overtime. Testers had also raised a queasier problem: one in five felt seasick within half an hour, so a steady-horizon setting is being added. About 60,000 customers who ordered early can claim a full refund of 50 dollars. "We would rather arrive late than sink in the harbor," Marsoulis wrote.
  angles:
    technology: "Saltwake wave software still crashes older consoles during storms"
    jobs: "Pocket Heron developers form union and end compulsory weekend shifts"
    health: "Sailing game left one in five testers feeling seasick"
    money: "Early Saltwake customers can claim refund of 50 dollars"
- topic: museums
  title: "Corvane Museum returns carved canoe to the Ilumai islands"
  body: >-
    A carved canoe that hung in the Corvane Museum for more than a century began its journey home to the Ilumai islands on Monday. The handover settles a six-year lawsuit in which the island council produced a ship's log showing that the vessel had been taken without payment. It is the last surviving example of a sewn-plank design once used for wedding voyages, and elders intend to revive the ceremony when it arrives. Before the crate was sealed, engineers made a laser scan precise enough to record individual chisel marks, from which the museum will print a replica. Island schools will close for the landing, where 300 children are to sing a welcome learned from their grandparents. "She has been indoors long enough," said council leader Tevani Oruloa.
  angles:
    law: "Museum's canoe handover settles six-year lawsuit with island council"
    heritage: "Last sewn-plank canoe heads home as elders revive wedding ceremony"
    technology: "Laser scan lets museum print replica of carved canoe"
    families: "Island schools to close as 300 children welcome canoe home"
- topic: film
  title: "Historical epic begins filming in the town of Skerrow"
  body: >-
    Cameras began rolling in Skerrow this week on The Winter Regent, a historical epic that will occupy the fishing town until March. The producers have hired 240 local people as carpenters, drivers and extras, many of them out of work since the cannery shut. Director Anselm Okonjo-Reyes chose the town for its medieval quay, and has agreed to rebuild a collapsed customs arch in the original stone before he leaves. One scene has already been rewritten. A night battle on the north beach was moved inland after wardens warned that explosions could drive gray seals away from their newborn pups. Residents, meanwhile, are getting used to meeting armored horsemen outside the pharmacy. "They are very polite, but they do take up the pavement," one said.
  angles:
    jobs: "Film producers hire 240 local people in Skerrow"
    heritage: "Film director to rebuild customs arch in medieval quay town"
    environment: "Film battle moved inland to protect gray seals and pups"
- topic: libraries
  title: "Dunhallow opens central library in former department store"
  body: >-
    Dunhallow opened its new central library on Thursday in a former department store, with 180,000 books spread across floors that once held hats and mattresses. The old toy department is now a children's reading room, offering homework help every afternoon and stroller parking for parents. Returned books travel by conveyor to a basement robot that sorts 1,500 an hour. By keeping the concrete frame instead of demolishing it, the architects say they avoided 4,000 tons of carbon emissions. There is also a nurse on the ground floor, who will check blood pressure without an appointment three days a week. Chief librarian Philippa Nkemelu said the first visitor had asked where to find the curtains. "He left with two detective novels, so I count that as a success."
  angles:
    families: "New library offers children's reading room and afternoon homework help"
    technology: "Basement robot sorts 1,500 books an hour at Dunhallow library"
    environment: "Library avoids 4,000 tons of carbon by keeping concrete frame"
    health: "Library nurse will check blood pressure without an appointment"
- topic: orchestras
  title: "Brennick Philharmonic resumes concerts after a seven-week strike"
  body: >-
    The Brennick Philharmonic will return to the stage on Friday, ending a seven-week strike that silenced most of its autumn season. Players voted 71 to nine for a contract that raises pay by 11 percent over three years and fills six vacant chairs. They also won custom earplugs and annual hearing tests, after a survey found that a third of the orchestra suffers from tinnitus. "I sit in front of the trombones," said violist Casimir Oyelaran. "For me that was the whole argument." Canceled performances have left a hole of 1.2 million dollars in the budget, which managers hope to close with a ticket surcharge. The Saturday concerts for schoolchildren, another casualty of the stoppage, will restart in January with two extra dates for the classes that missed out.
  angles:
    jobs: "Philharmonic players win 11 percent pay rise over three years"
    health: "Orchestra wins earplugs and hearing tests after tinnitus survey"
    money: "Philharmonic strike leaves 1.2 million dollar hole in budget"
    families: "Philharmonic's Saturday concerts for schoolchildren restart in January"
- topic: books
  title: "Lost novel by Marguerite Ashgrove-Tull to be published"
  body: >-
    An unknown novel by Marguerite Ashgrove-Tull will be published in September, eighty years after the author told friends that she had burned it. Roofers found the manuscript in a biscuit tin at her former cottage. Written in 1931, it contains the only known account of the harvest customs of Ellery Vale, a community later drowned by a reservoir. Damp had erased nearly a third of the ink, but a university laboratory recovered the missing words with infrared cameras. Publication was held up while the cottage's owner and the author's great-nephew fought over the rights; a judge ruled last month that the paper belongs to one and the copyright to the other. Wrenfield Press paid 650,000 dollars for the book at auction, the largest advance in its history.
  angles:
    heritage: "Lost 1931 novel records harvest customs of a drowned community"
    technology: "Infrared cameras recover missing words from damp novel manuscript"
    law: "Judge splits paper and copyright in fight over lost novel"
    money: "Wrenfield Press pays 650,000 dollars for lost novel at auction"
- topic: music
  title: "Singer Noor Valcourt announces a tour of small towns"
  body: >-
    The singer Noor Valcourt will skip the arenas next year and play 45 small towns instead, she told fans on Wednesday. Her band and equipment will travel entirely by train, which the promoter calculates will cut the tour's emissions by 70 percent. It is her first outing since surgery on her vocal cords, and doctors have ordered two silent days between shows. "I shall look out of the window," she said. Rather than bring a road crew, Valcourt plans to hire stagehands in each town at union rates, taking on about 500 people in all. Every stop will include an afternoon show at reduced volume for parents with babies and young children. The tour opens in April at the grain hall in Little Ossery, where she gave her first concert.
  angles:
    environment: "Valcourt's tour by train will cut emissions by 70 percent"
    health: "Doctors order silent days for Valcourt after vocal cord surgery"
    jobs: "Valcourt tour to hire about 500 stagehands at union rates"
    families: "Valcourt plans quieter afternoon shows for parents with babies"
- topic: cinemas
  title: "Residents buy the Alcazette cinema to keep it open"
  body: >-
    Residents of Port Emberly have bought their only cinema, the Alcazette, nine days before it was due to close. Some 2,300 people purchased shares at 100 dollars apiece, and they have been promised a small dividend if the business turns a profit. Their prize is a 1928 picture palace with its original mosaic foyer and an organ that still rises through the floor. All 14 employees will keep their jobs, including projectionist Wendell Szabo, who has been there for 41 years. The sale became possible when a planning tribunal rejected the previous owner's appeal to turn the building into apartments. The new committee has yet to agree on an opening film. "We have 2,300 owners and about 2,300 suggestions," said its chair, Imelda Farrokhi.
  angles:
    money: "Residents pay 100 dollars a share for the Alcazette cinema"
    heritage: "Residents save 1928 picture palace with mosaic foyer and organ"
    jobs: "All 14 Alcazette cinema employees will keep their jobs"
    law: "Tribunal rejects appeal to turn Alcazette cinema into apartments"
- topic: games
  title: "Maker of Turnip Kingdom removes the game's mystery chests"
  body: >-
    Mystery chests will vanish from the farming game Turnip Kingdom next month, its publisher, Glimmerjack, said on Friday. The announcement came a day after the consumer regulator ruled that the chests, which sell a random prize for real cash, amount to unlicensed gambling. Parents had filed more than 3,000 complaints, and new controls will require an adult to approve every purchase made by a child. Doctors at an addiction clinic told the inquiry that they had treated 90 players for compulsive spending and lost sleep. The chests brought in 44 million dollars last year, over half of the company's revenue, and its shares fell sharply on the news. Players will be able to earn the same prizes by growing vegetables, which one fan described as "rather the original idea."
  angles:
    law: "Regulator rules Turnip Kingdom mystery chests are unlicensed gambling"
    families: "Parents get new controls over children's Turnip Kingdom purchases"
    health: "Addiction clinic treated 90 Turnip Kingdom players, doctors say"
    money: "Glimmerjack shares fall as it drops 44 million dollar chests"
- topic: festivals
  title: "Drones replace sky lanterns at Quenby Sound midwinter festival"
  body: >-
    The midwinter festival at Quenby Sound ended on Sunday with a drone display, the first time in living memory that no lanterns were released. A single laptop steered 800 aircraft through the shapes of a whale, a lighthouse and a herring fleet. The change followed last year's beach cleanup, when volunteers collected 2,000 wire frames and found dead seabirds tangled among them. The first-aid tent, which usually treats about 30 burns, reported none. Not everyone was won over: lanterns have been lit for drowned sailors since 1790, and older residents carried one to the chapel to keep the custom alive. The town's last lantern workshop has laid off its nine seasonal workers. "It was very pretty," said its owner, Sunniva Pell. "I wish it hadn't been."
  angles:
    technology: "Single laptop steers 800 drones at Quenby Sound festival"
    environment: "Festival drops lanterns after seabirds found tangled in wire frames"
    health: "Festival first-aid tent reports no burns as lanterns go"
    heritage: "Quenby Sound residents keep 1790 lantern custom for drowned sailors"
    jobs: "Lantern workshop lays off nine workers as festival changes"
- topic: museums
  title: "Tarnwick natural history museum unveils a fin whale skeleton"
  body: >-
    A fin whale skeleton measuring 62 feet went on show at the Tarnwick natural history museum on Saturday, four years after the animal washed ashore. Beneath it, a glass case holds the 90 pounds of plastic and fishing net that were found in its stomach. "We argued about whether to show that," said curator Bao Lindqvist. "But it is what happened." The bones hang from carbon-fiber cables fitted with sensors that alert engineers to the slightest movement. Families will be able to spend the night underneath at monthly sleepovers, and every primary school in the county has been offered a free visit. Cleaning and mounting the skeleton provided work for five apprentice conservators, all of whom have now been given permanent posts. The whale has not yet been named.
  angles:
    environment: "Museum shows 90 pounds of plastic from whale's stomach"
    technology: "Carbon-fiber cables with sensors hold up museum's whale skeleton"
    families: "Families can spend the night under Tarnwick's whale skeleton"
    jobs: "Five apprentices win permanent posts after mounting whale skeleton"
- topic: art
  title: "Gallery withdraws celebrated harbor painting as a forgery"
  body: >-
    The Ostrander Vane Gallery took down its best-known painting on Monday and acknowledged that Harbor at Low Water is a forgery. Doubts arose during routine cleaning, when a handheld X-ray scanner detected a pigment invented forty years after the supposed artist, Emeric Daubrenne, died. Police have since arrested a retired dealer on suspicion of fraud and seized eleven more canvases from his garage. The gallery paid 3.8 million dollars for the picture, and its insurer has refused to cover the loss. Director Rosalind Etxeberry said the fake might eventually go back on the wall with an honest label. "People loved it last week, and it has not changed since then," she said. For now, visitors have been stopping to photograph the empty hook.
  angles:
    technology: "Handheld X-ray scanner exposes pigment in forged harbor painting"
    law: "Police arrest retired dealer and seize canvases in forgery case"
    money: "Insurer refuses to cover gallery's 3.8 million dollar forgery loss"
- topic: music
  title: "Vinyl record factory starts pressing again in Halloway Cross"
  body: >-
    Records came off the presses in Halloway Cross on Tuesday for the first time since 1991, as a group of independent labels reopened the town's vinyl factory. The plant has recruited 55 workers, among them four retired operators brought back to train the rest. While clearing the cellar, they discovered 700 master discs of miners' brass bands, some dating from the 1930s, which will go to the regional archive. The new records are made from recycled offcuts, and a closed cooling loop means no warm water is discharged into the trout stream. Small bands stand to gain most, with a run of 300 albums priced at 1,400 dollars, about a third less than importing them. "The smell is exactly the same," said returning foreman Ignatius Mbeki-Rowe.
  angles:
    jobs: "Reopened vinyl factory recruits 55 workers, including retired operators"
    heritage: "Master discs of miners' brass bands found in factory cellar"
    environment: "Vinyl factory uses recycled offcuts and spares the trout stream"
    money: "Small bands pay a third less at reopened vinyl factory"
- topic: film
  title: "Beekeeping documentary takes top prize at Solmarra film festival"
  body: >-
    A documentary about a village of beekeepers won the top prize at the Solmarra film festival on Sunday, beating 17 dramas. The Quiet Hives follows one season in which pesticide drifting from nearby orchards killed two-thirds of the valley's colonies. It almost missed its premiere: a chemical supplier sought an injunction, which a judge threw out just hours before the screening. Director Zuleika Thorvaldsen also records the villagers' practice of keeping bees in hollow chestnut logs, a tradition that goes back five centuries. Her cameraman accepted the award with her, fully recovered from a severe allergic reaction to stings that put him in intensive care for three days. "I hold no grudge against the cast," he told the audience. The film opens nationally in February.
  angles:
    environment: "Winning documentary shows pesticide killing two-thirds of valley's bee colonies"
    law: "Judge throws out chemical supplier's injunction against beekeeping film"
    heritage: "Beekeeping film records five centuries of chestnut log tradition"
    health: "Bee film's cameraman recovers from severe allergic reaction to stings"
- topic: books
  title: "Audiobook publisher Listenwell launches catalog read by synthetic voices"
  body: >-
    The audiobook publisher Listenwell released 2,000 titles read by synthetic voices on Thursday, the largest single addition to its catalog. Its software can turn a novel into a finished recording in twenty minutes, giving each character a different accent. Human narrators say their bookings have already halved, and the company confirmed that 35 studio staff will lose their jobs. One performer, Leopold Adeyemi-Strand, has filed a lawsuit claiming that a voice called Arthur was copied from his recordings without consent. "My own mother thought it was me," he said. Listenwell denies the allegation. Teachers have been more welcoming, because the release includes 400 school textbooks never before available to children with dyslexia in spoken form. A further batch, mostly travel writing and biography, is planned for the summer.
  angles:
    technology: "Listenwell software turns a novel into audio in twenty minutes"
    jobs: "Synthetic audiobook voices cost 35 studio staff their jobs"
    law: "Narrator's lawsuit claims Listenwell copied his voice without consent"
    families: "Listenwell releases 400 spoken textbooks for children with dyslexia"
- topic: choirs
  title: "Amateur choir from Pellbrook wins the national singing title"
  body: >-
    An amateur choir that rehearses in a hospital canteen was named national champion on Saturday, three years after its first practice. The Pellbrook Breathers were formed for patients with chronic lung disease, and their doctors report that members now have a quarter fewer hospital admissions. They won with a set of quarrymen's work songs, unperformed for a century until conductor Araminta Kowalczuk found them in a parish chest. Relatives who came along to drive were soon recruited, so that 20 children now sing beside their parents and grandparents. The prize of 25,000 dollars arrives just in time, since the choir's council grant runs out in June. "We breathe in some unusual places," Kowalczuk admitted afterward. "Luckily the judges took it for interpretation, and we did not correct them."
  angles:
    health: "Lung patients in champion choir have fewer hospital admissions"
    heritage: "Choir wins with quarrymen's work songs unperformed for a century"
    families: "Children sing beside parents and grandparents in champion choir"
    money: "Choir wins 25,000 dollars as council grant runs out"
- topic: museums
  title: "Flood closes Averlin textile museum until the autumn"
  body: >-
    The Averlin textile museum will stay closed until the autumn after the river burst through its ground floor on Sunday night. Volunteers formed a chain to carry out the town's 1640 guild banner, but two of the oldest wooden looms in the country were smashed. It was the third flood in eight years, which river scientists attribute to wetter winters and the draining of peat bogs upstream. Health officials have told helpers to wear masks and gloves because the mud contains sewage, and six have already had stomach infections. The museum's 28 guides and weavers will be kept on at full pay to help with the drying. "Cloth is more patient than people think," said director Hyacinth Delacroix-Obi. The upper galleries and the library escaped damage.
  angles:
    heritage: "Guild banner from 1640 saved as flood smashes museum's looms"
    environment: "Scientists link museum flood to wetter winters and drained bogs"
    health: "Six flood helpers get stomach infections at textile museum"
    jobs: "Flooded museum keeps 28 guides and weavers on full pay"
- topic: festivals
  title: "Marrowgate carnival to take a shorter route this year"
  body: >-
    Marrowgate's carnival will follow a shorter route this August, running along the seafront instead of winding through the old town. Police made the change a condition of the parade permit, and two dance troupes have lodged a legal challenge. It follows a crush in Cooper's Alley last year in which 19 people were injured, several with broken ribs. The children's procession will now have a morning of its own, with wristbands to help reunite lost youngsters with their parents. Organizers are also banning plastic glitter and confetti, after researchers found both in mussels taken from the bay. Thirty floats have entered so far, two more than last time. "Give us a road and we will dance on it," said the veteran costume maker Eudora Baptiste-Lund.
  angles:
    law: "Dance troupes challenge police condition on carnival parade permit"
    health: "Carnival route changes after crush injured 19 people"
    families: "Carnival gives children's procession a morning of its own"
    environment: "Carnival bans plastic glitter found in mussels from the bay"
