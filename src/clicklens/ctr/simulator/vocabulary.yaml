# What simulated ads are made of. Every list is separated by semicolons.

# What a word adds to an ad's log-odds of a click, each time it appears.
appeal:
  title: {remote: 0.55, entry: 0.35, bonus: 0.3, weekly: 0.25, part: 0.2, junior: 0.15,
          lead: -0.15, senior: -0.25, temporary: -0.3, night: -0.4, commission: -0.6}
  description: {remote: 0.25, flexible: 0.2, tuition: 0.15, bonus: 0.15, pension: 0.1,
                overtime: -0.15, doctorate: -0.2, mandatory: -0.25, unpaid: -0.35}

# An empty entry leaves the title as it is.
title_prefixes: ;;;;;;;; Senior; Senior; Junior; Lead; Entry Level; Experienced; Remote; Part Time; Temporary
title_suffixes: >-
  ;;;;;;;;;;;;; - Night Shift; - Day Shift; - Weekly Pay; - Sign-On Bonus; - Immediate Start;
  - Commission Only; (Full Time); (Hybrid); (Contract); (Bilingual); II

states: >-
  California; Texas; Florida; New York; Pennsylvania; Illinois; Ohio; Georgia; North Carolina;
  Michigan; New Jersey; Virginia; Washington; Arizona; Massachusetts; Tennessee; Indiana;
  Missouri; Colorado; Oregon

# The names of employers and towns are one of each.
name_starts: >-
  Alder; Amber; Ash; Bex; Birch; Bram; Briar; Cal; Cedar; Cor; Dal; Dun; Elder; Ember; Fal; Fen;
  Glen; Gran; Hal; Hazel; Iver; Juni; Kel; Kest; Lark; Lin; Mar; Mel; Nor; Oak; Or; Pen; Quill;
  Red; Rowan; Sel; Tam; Thorn; Ul; Ver; Wen; Wren; Yar; Zel
name_ends: >-
  bourne; brae; by; combe; crest; croft; dale; dene; fell; garth; gate; haven; holm; hurst; leigh;
  mead; mere; mont; moor; ridge; shaw; stead; thorpe; vale; vane; wick; wold; worth

openings: >-
  is hiring a; needs a; seeks a motivated; is looking for a; has room for a new; wants a reliable;
  is recruiting a; welcomes a skilled; urgently needs a; is adding a
boasts: >-
  We are a family firm with deep roots in the area; Our team has doubled in size since last spring;
  Most of our managers began in this very job; We were voted a top local place to work;
  You will join a small and close crew of ten; Our customers have stayed with us for decades;
  We have just moved to a bright new site; This post reports to the head of the branch;
  The pace is fast and no two days are alike; We take pride in doing things the right way;
  Our staff own a part of the business; We serve more than forty towns across the state
duty_openings: You will; Each day you; Your job is to; In this role you; Expect to; We trust you to
skill_openings: You know; We value; Bring; Requires; Ideally you know; We look for; We teach
requirements: >-
  No experience needed; One year of experience preferred; Five years in a similar post;
  High school diploma or equivalent; Associate degree desirable; A doctorate is an advantage;
  Mandatory background check; Valid driving license essential; Spanish is a plus;
  Occasional overtime expected; Some regional travel; Must lift fifty pounds; Punctuality matters;
  Clear written communication; Weekend availability helps; Two references please;
  Unpaid trial day; Mandatory drug screening; Calm under pressure; Attention to detail;
  Graduates are encouraged; Veterans are welcome; Rotating holiday cover; Own transport useful
perk_openings: We offer; Enjoy; Benefits include; You get; Perks include
perks: >-
  flexible hours; remote Fridays; health insurance; dental cover; a pension; paid vacation;
  tuition support; a yearly bonus; free parking; parental leave; gym membership; stock options;
  staff discounts; free lunches; mentoring; quick promotion; childcare vouchers; a transit pass;
  relocation help; life insurance; profit sharing; paid training; a company phone; uniforms;
  sabbaticals; vision care; referral rewards; volunteer days; modern equipment; friendly colleagues
closings: >-
  Apply today.; Apply now!; Send your resume.; Interviews start soon.; Join us!; Call to learn more.;
  Equal opportunity employer.; We reply within days.; No agencies.; Start next week!

industries:
  Healthcare:
    firms: Health; Clinic; Medical; Care
    roles: >-
      Registered Nurse; Medical Assistant; Caregiver; Physical Therapist; Pharmacy Technician;
      Dental Hygienist; Nurse Practitioner; Phlebotomist; Radiology Technician; Paramedic
    duties: >-
      assess patients; record vital signs; administer medication; dress wounds; comfort families;
      draw blood samples; update charts; sterilize instruments; plan discharges; assist surgeons;
      triage arrivals; monitor recovery; explain treatments; prevent infections
    skills: >-
      CPR; anatomy; pediatrics; geriatrics; oncology; telemetry; pharmacology; bedside manners;
      dialysis; cardiology; rehabilitation; hospice care
  Technology:
    firms: Software; Systems; Labs; Digital
    roles: >-
      Software Engineer; Data Analyst; Web Developer; Data Scientist; Product Manager; C++ Developer;
      Network Administrator; Security Analyst; Help Desk Technician; DevOps Engineer; .NET Developer
    duties: >-
      ship features; review code; debug outages; design interfaces; automate deployments;
      tune databases; write tests; migrate servers; train models; document services;
      patch vulnerabilities; build dashboards; refactor legacy modules; resolve tickets
    skills: >-
      Python; SQL; Java; C#; Linux; Kubernetes; JavaScript; cloud hosting; algorithms; encryption;
      statistics; version control
  Retail:
    firms: Stores; Market; Outfitters; Goods
    roles: >-
      Cashier; Sales Associate; Store Manager; Stock Clerk; Merchandiser; Assistant Manager; Buyer;
      Beauty Advisor; Florist; Butcher
    duties: >-
      greet shoppers; restock shelves; run the register; arrange displays; handle returns;
      count inventory; label prices; open the shop; wrap gifts; tidy aisles; recommend products;
      unpack deliveries; deter theft; promote loyalty cards
    skills: >-
      cash handling; fashion; groceries; cosmetics; electronics; upselling; planograms; footwear;
      furniture; jewelry; seasonal ranges; barcode scanners
  Logistics:
    firms: Logistics; Freight; Transport; Express
    roles: >-
      Truck Driver; Warehouse Associate; Delivery Driver; Forklift Operator; Dispatcher; Packer;
      Courier; Fleet Manager; Supply Chain Analyst; Bus Driver
    duties: >-
      load trailers; plan routes; deliver parcels; scan pallets; inspect vehicles; pick orders;
      secure cargo; log mileage; track shipments; sort packages; clear customs; refuel vans;
      book carriers; collect signatures
    skills: >-
      navigation; hazmat rules; refrigerated haulage; tankers; flatbeds; dock safety; manifests;
      conveyors; defensive driving; tariffs; containers; interstate permits
  Hospitality:
    firms: Hotels; Kitchen; Resorts; Catering
    roles: >-
      Line Cook; Server; Barista; Bartender; Housekeeper; Chef; Dishwasher; Front Desk Agent;
      Restaurant Manager; Baker; Event Coordinator
    duties: >-
      prepare meals; serve guests; mix cocktails; clean rooms; take reservations; brew coffee;
      set tables; bake pastries; create menus; wash linens; host banquets; chop vegetables;
      polish glassware; carry luggage
    skills: >-
      food hygiene; wine; grilling; allergens; plating; espresso; etiquette; sauces; seafood;
      desserts; concierge work; portion costing
  Finance:
    firms: Capital; Bank; Mutual; Advisors
    roles: >-
      Accountant; Financial Analyst; Bookkeeper; Bank Teller; Auditor; Loan Officer; Actuary;
      Payroll Specialist; Claims Adjuster; Controller
    duties: >-
      reconcile ledgers; forecast revenue; file taxes; approve mortgages; audit expenses;
      close the quarter; price risk; process invoices; advise investors; detect fraud;
      draft budgets; settle claims; verify deposits; chase debtors
    skills: >-
      spreadsheets; accruals; compliance; valuation; underwriting; treasury; derivatives; annuities;
      depreciation; credit scoring; equities; disclosure standards
  Education:
    firms: Academy; Schools; College; Learning
    roles: >-
      Teacher; Tutor; Teaching Assistant; School Counselor; Librarian; Preschool Teacher; Lecturer;
      Math Teacher; Principal; Athletic Coach
    duties: >-
      plan lessons; grade essays; meet parents; supervise recess; guide students; lead seminars;
      adapt the curriculum; set exams; organize field trips; catalog books; encourage reading;
      mark attendance; run clubs; nurture curiosity
    skills: >-
      phonics; algebra; chemistry; history; literacy; classroom management; special needs; music;
      geography; safeguarding; biology; child psychology
  Construction:
    firms: Builders; Contracting; Homes; Roofing
    roles: >-
      Electrician; Carpenter; Plumber; General Laborer; HVAC Technician; Site Supervisor; Roofer;
      Painter; Estimator; Civil Engineer; Crane Operator
    duties: >-
      frame walls; pour concrete; install wiring; fit pipes; read blueprints; erect scaffolding;
      lay tiles; dig trenches; hang drywall; survey plots; repair boilers; seal windows;
      quote renovations; direct subcontractors
    skills: >-
      masonry; power tools; building codes; ductwork; insulation; excavators; joinery; drainage;
      rigging; asphalt; demolition; solar panels
  Manufacturing:
    firms: Industries; Works; Plastics; Metals
    roles: >-
      Machine Operator; Assembler; Welder; Quality Inspector; Maintenance Technician; Machinist;
      Production Supervisor; Mechanical Engineer; Diesel Mechanic; Process Engineer
    duties: >-
      assemble components; operate presses; weld joints; measure tolerances; calibrate gauges;
      reduce scrap; lubricate bearings; program lathes; replace motors; cut steel; trace defects;
      meet quotas; mold casings; grind edges
    skills: >-
      hydraulics; pneumatics; soldering; robotics; lean methods; schematics; micrometers; milling;
      fabrication; alloys; coatings; preventive upkeep
  Sales and Marketing:
    firms: Media; Brands; Group; Creative
    roles: >-
      Sales Representative; Account Executive; Marketing Manager; Graphic Designer; Copywriter;
      Social Media Specialist; Real Estate Agent; Account Manager; Telemarketer; Video Editor
    duties: >-
      call prospects; negotiate contracts; launch campaigns; pitch ideas; edit newsletters;
      research competitors; attend trade shows; grow accounts; sketch logos; film stories;
      qualify leads; renew subscriptions; buy advertising; present proposals
    skills: >-
      persuasion; branding; typography; analytics; photography; networking; publicity; animation;
      search rankings; storytelling; sponsorships; territory planning
  Administration:
    firms: Services; Partners; Associates; Staffing
    roles: >-
      Administrative Assistant; Customer Service Representative; Receptionist; Data Entry Clerk;
      Office Manager; Recruiter; Paralegal; Executive Assistant; Project Manager; Translator
    duties: >-
      answer phones; schedule meetings; type minutes; order supplies; welcome visitors;
      archive records; screen candidates; proofread letters; manage calendars; soothe complaints;
      distribute mail; onboard hires; compile reports; coordinate vendors
    skills: >-
      discretion; filing; dictation; litigation; multitasking; switchboards; procurement; grammar;
      labor law; correspondence; diplomacy; word processing
  Facilities:
    firms: Facilities; Security; Grounds; Property
    roles: >-
      Security Guard; Janitor; Landscaper; Cleaner; Property Manager; Handyman; Groundskeeper;
      Lifeguard; Parking Attendant; Pest Control Technician
    duties: >-
      patrol premises; mop floors; mow lawns; watch cameras; empty bins; trim hedges; check badges;
      shovel snow; vacuum carpets; fix locks; help tenants; test alarms; water plants; chlorinate pools
    skills: >-
      first aid; irrigation; surveillance; disinfectants; horticulture; recycling; fire drills;
      leasing; pesticides; radios; evacuation; elevators
