"""Words to fill the grammar's slots. An underscore joins a phrase; nothing here needs escaping in JSON."""

LANGUAGES = ("en", "es", "pt", "de", "fr", "ja")

TOPICS = {
    "sport": "match team coach goal season league keeper final transfer stadium referee derby training race "
    "lineup striker tournament penalty playoff marathon injury trophy captain score",
    "music": "album song band concert playlist guitar chorus tour vinyl remix singer drummer festival "
    "setlist melody piano record lyric encore choir demo studio bassline orchestra",
    "technology": "laptop phone update app server bug keyboard browser database compiler network battery "
    "robot password startup software release backup screen router chip website patch code",
    "food": "dinner recipe soup bread coffee pizza curry salad cake breakfast kitchen restaurant noodle_bar "
    "sandwich pasta market cheese sauce bakery lunch dessert tea barbecue menu",
    "politics": "election council vote budget policy mayor debate campaign law parliament minister protest "
    "tax reform court union poll speech government treaty committee senator ballot inquiry",
    "money": "market bank stock loan rent salary fund price coin mortgage pension invoice wallet profit "
    "investment economy token dividend portfolio debt trade bill forecast currency",
    "film": "movie episode trailer actor series finale director script scene sequel cinema documentary cast "
    "plot villain premiere soundtrack comedy thriller cartoon review ending costume drama",
    "travel": "flight train hotel beach trip airport passport mountain ferry map hostel island museum "
    "suitcase holiday road bridge village cruise ticket lake trail sunset border",
    "health": "workout doctor diet gym hospital clinic run nurse vaccine therapy routine checkup vitamin "
    "yoga_class headache recovery dentist walk medicine nap stretch symptom pharmacy swim",
    "games": "game level boss console quest controller stream speedrun puzzle guild map character board "
    "dungeon mod tournament expansion lobby ranking weapon arcade deck strategy server",
    "school": "exam lecture teacher essay thesis library class homework paper experiment lab degree seminar "
    "student textbook deadline project grade campus study scholarship course theory telescope",
    "home": "garden cat dog family baby neighbour sofa wedding birthday roof puppy laundry house bike plant "
    "weather storm commute office party brother grandma shelf car",
}

# Per mood: adjectives, verbs of feeling, interjections and emoji.
MOODS = {
    "plain": (
        "new old long short usual second early late local small big quiet busy simple odd recent whole "
        "different ordinary familiar",
        "noticed saw remember checked expected tried found mentioned followed watched",
        "okay well so hmm anyway right honestly fwiw btw apparently",
        "👀 🤔 📌 ☕ 🙂 👉 📷 🎧 ✅ 🤷",
    ),
    "glad": (
        "great lovely amazing brilliant perfect beautiful fun wonderful excellent sweet fantastic cozy "
        "delightful gorgeous impressive good charming superb hilarious inspiring",
        "love enjoyed adore appreciate recommend like admire celebrate treasure loved",
        "yay wow haha finally yes omg lol congrats hooray thanks",
        "😂 😍 🎉 ❤️ 🔥 ✨ 🥰 🙌 😊 💯",
    ),
    "angry": (
        "stupid ridiculous outrageous terrible useless unfair awful insulting pathetic infuriating broken "
        "dishonest rude absurd disgusting gross vile rotten",
        "hate resent blame despise reject cannot_stand am_done_with am_sick_of",
        "ugh seriously argh come_on enough unbelievable yuck nope",
        "😡 🤬 🙄 😤 👎 💢 🤢 🤮",
    ),
    "sad": (
        "sad lonely disappointing gloomy painful hopeless empty heartbreaking miserable tragic tired bleak "
        "lost unlucky",
        "miss regret mourn lost cried_over gave_up_on failed",
        "sigh alas oh_no sorry sadly oof",
        "😢 😭 💔 😞 🥺 😔",
    ),
    "afraid": (
        "scary worrying risky dangerous creepy alarming uncertain terrifying tense strange stressful "
        "frightening shaky",
        "fear dread worry_about panic_about doubt avoid am_nervous_about",
        "yikes uh_oh help eek careful gosh",
        "😱 😬 😰 😨 🫣 😳",
    ),
}

WORDS = {
    "when": "today tonight yesterday this_morning last_night this_week on_Monday on_Friday at_the_weekend "
    "again lately right_now last_year after_work before_lunch in_January all_day for_once at_midnight",
    "very": "really so pretty very quite kind_of totally a_bit absolutely rather weirdly truly somehow still",
    "who": "my_friend my_sister my_dad everyone nobody a_colleague my_partner someone our_neighbour the_kids "
    "my_boss half_the_town this_guy my_mum a_stranger my_roommate",
    "did": "fixed started finished shared changed missed picked ordered planned cancelled moved reviewed "
    "explained discovered dropped joined skipped built brought ruined saved described compared forgot",
    "do": "fix start finish share change pick plan cancel review explain try join skip build find discuss "
    "understand replace watch choose handle improve",
    "the": "the the the this that my our your their another every",
    "and": "and but because so although while until unless",
    "person": "Mara_Holberg Toren_Ashby Selia_Novetti Kaion_Dunford Priya_Lanwell Joren_Kassen Elika_Morado "
    "Darus_Quinton Nadia_Varski Belan Rois Wenora Calek Zanita Harin Luora",
    "place": "Port_Halden Eastmere Varnholm Lake_Orrin San_Telvo Brickhaven North_Calder Oakmura Dunmarsh "
    "Selwick New_Arden Kirrowdale Pelagos Thornby Westhollow Mount_Iden",
    "body": "Norvane Halcyra Brightloom Quenta_Labs Orvix Meridale_Group Tessaro Lumeva City_Hall Fernway "
    "Officials Researchers Regulators Residents Analysts Organisers",
    "reports": "announces delays approves rejects unveils questions backs cuts expands reviews confirms "
    "denies investigates wins loses proposes halts reopens",
    "amid": "amid after despite before over following ahead_of without",
    "number": " ".join(map(str, [*range(2, 60), 75, 80, 90, 100, 120, 250, 365, 500, 1000])),
    "unit": "minutes hours days weeks months years",
    "percent": "10% 15% 20% 25% 30% 40% 50% 60% 70% 80% 90%",
    "price": "$5 $9.99 $19 $25 $49 $99 $250 $500 $1000 €20 £15",
    "offer": "deal discount offer sale bonus coupon giveaway prize voucher promo bargain reward gift trial",
    "hot": "free exclusive limited cheap best instant guaranteed special huge premium secret official easy",
    "buy": "buy get order claim grab win download unlock shop book try earn",
    "act": "click_here act_now sign_up subscribe DM_me visit_us link_in_bio join_now call_today learn_more "
    "follow_back check_it_out register apply_now",
    "role": "fan nerd writer student parent teacher engineer artist collector runner nurse designer critic "
    "enthusiast reporter volunteer dreamer addict",
    "es_noun": "partido equipo disco libro viaje trabajo gobierno café barrio concierto juego examen precio "
    "tren mercado proyecto verano perro programa debate",
    "es_adj": "bueno nuevo increíble raro terrible bonito largo caro tranquilo difícil perfecto triste",
    "es_when": "hoy mañana ayer esta_noche otra_vez por_fin ahora el_lunes siempre este_año",
    "pt_noun": "jogo time disco livro trabalho governo café bairro show filme preço ônibus mercado projeto "
    "verão cachorro almoço curso celular domingo",
    "pt_adj": "bom novo incrível estranho horrível lindo longo caro tranquilo difícil perfeito triste",
    "pt_when": "hoje amanhã ontem de_novo agora finalmente à_noite sempre cedo este_ano",
    "de_noun": "Spiel Team Album Buch Wetter Essen Konzert Projekt Fahrrad Wochenende Büro Gesetz Handy Kino "
    "Angebot Rezept Training Haus Seminar Ticket",
    "de_adj": "gut neu großartig seltsam furchtbar schön lang teuer ruhig schwierig perfekt traurig",
    "de_when": "heute morgen gestern schon_wieder jetzt endlich abends immer bald diesmal",
    "fr_noun": "match film disque livre voyage travail débat café quartier concert jeu prix train marché "
    "projet chien repas cours musée jardin",
    "fr_adj": "bon nouveau incroyable bizarre terrible beau long cher calme difficile parfait triste",
    "fr_when": "demain hier ce_soir encore enfin maintenant lundi toujours ce_matin cette_année",
    "ja_noun": "試合 映画 音楽 仕事 電車 天気 ラーメン 旅行 ゲーム 宿題 猫 コーヒー 会議 "
    "新曲 写真 散歩 番組 本 ライブ 弁当",
    "ja_adj": "楽しい 最高 眠い すごい 難しい 嬉しい 悲しい 高い 面白い 怖い 懐かしい かわいい",
    "ja_when": "今日 明日 昨日 今夜 週末 今朝 最近 来週 今年 さっき",
}

TAG_ENDINGS = ("", "", "", "life", "day", "news", "2026", "love", "tips", "time", "talk", "club")
EXCITED_STOPS = ("!", "!", "!!", "!!!", "...", "?", "?!", " :)")
