"""The English word lists that lurewatch defines itself."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


NEGATORS = _words("""
    not no never none nobody nothing neither nor without hardly barely cannot
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't weren't
    won't wouldn't aint arent cant couldnt didnt doesnt dont hasnt havent isnt shouldnt wasnt wont wouldnt
""")

STOP_WORDS = NEGATORS + _words("""
    a an the this that these those some any each every all both such other
    i me my mine myself we us our ours you your yours yourself he him his himself she her hers herself
    it its itself they them their theirs themselves who whom whose which what
    i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's she'll she'd
    it's it'll they're they've they'll they'd that's there's here's what's who's let's im ive
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
    and but or so if because as than then while until though
    of at by for with about against between into through during before after above below
    to from up down in out on off over under
    here there when where why how again once also just only very too more most
    rt via amp
""")

AD_WORDS = _words("""
    free freebie buy purchase shop shopping order preorder checkout sale sales clearance bargain bargains
    discount discounts discounted deal deals offer offers coupon coupons voucher vouchers promo promotion
    cheap cheapest affordable price prices savings save cashback refund shipping wholesale
    win winner winners prize prizes giveaway giveaways sweepstakes raffle contest jackpot lottery casino
    bonus reward rewards claim redeem click subscribe signup register download install trial membership
    exclusive limited hurry instant guarantee guaranteed unlimited premium bestseller sponsored ad advert
    affiliate referral earn earnings cash profit profits income invest investment loan loans forex
    airdrop presale whitelist followers followback
""")

# Chosen from the usual description of each trait. Nobody has checked them against a personality test.
TRAIT_CATEGORIES = {
    "openness": _words("art music reading writing philosophy science traveling exotic magic ancient"),
    "conscientiousness": _words("work office order achievement cleaning business school college economics"),
    "extraversion": _words("party friends celebration fun dance meeting speaking cheerfulness zest"),
    "agreeableness": _words("help trust sympathy politeness giving affection love family healing"),
    "neuroticism": _words("nervousness fear sadness shame suffering irritability envy timidity torment"),
}
