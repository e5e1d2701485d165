"""Help for a person at the table."""

PENALTY_EFFECTS = {
    "barricade": "a barricade falls",
    "wound": "he takes a wound",
    "intruder": "the top raider joins the intruders",
    "no-defend": "he may not defend in this turn",
    "no-support": "he may not support in this turn",
    "no-talent": "he has no talents in this turn",
    "must-pass": "he must pass",
    "left": "his left neighbour confronts the top raider (a wound instead, if that one has passed)",
    "right": "his right neighbour confronts the top raider (a wound instead, if that one has passed)",
    "recycle": "a discard is shuffled back among the raiders (a wound instead, if there is none)",
    "lose-defence": "he discards a defence (a wound instead, if he has none)",
}

GUIDE = {
    "The goal": "You are samurai who hold a village together. You all win if it still has a farm and a family "
    "after three rounds of raiders, and nobody has taken a fourth wound.",
    "Your turn": "First suffer the penalty of the last card in your line, which is written in red. Then fight the "
    "top raider, support another samurai by lending him your talent, or pass for the rest of the round.",
    "A fight": "Confront the raider, and it joins your line. Or defend, if it shows a hat, a farm or a doll that "
    "you still lack. Your samurai's talent may give you another way out.",
    "Kiai": "When your line adds up to your Kiai value exactly, its oldest card goes and you may use your power. "
    "Go over, and a barricade falls and you must pass.",
    "The end of a round": "It comes when the raiders run out or all have passed. Each samurai without a hat is "
    "wounded, each without a farm costs a farm, and each without a doll a family. Raiders that slipped by are "
    "intruders: each with flames burns a barricade, or a farm if none is left.",
}

GLOSSARY = {
    "rules": "Together, keep a farm and a family through three rounds of raiders. In your turn, suffer the penalty "
    "of your line's last card, then fight, support or pass. By a round's end each samurai should have defended a "
    "hat, a farm and a doll.",
    "card": "A raider such as [3 hat barricade flames] has a value, and may have a symbol, penalties and flames.",
    "fight": "Draw a raider, then confront it, defend with it or use a talent.",
    "confront": "The raider joins your line. Going over your Kiai value costs a barricade, and you must then pass.",
    "defend": "The raider fills the empty slot of its symbol, and stays out of your line.",
    "support": "Lend your talent to another samurai for his next turn. The top raider joins the intruders.",
    "pass": "Sit out the rest of the round. Raiders that are left when all have passed join the intruders.",
    "kiai": "When your line adds up to your Kiai value exactly, its oldest card goes and you may use your power.",
    "hat": "A samurai who has defended no hat by the round's end is wounded.",
    "farm": "Each samurai who has defended no farm by the round's end costs a farm. With none left, the team loses.",
    "doll": "Each samurai who has defended no doll by the round's end costs a family. With none left, the team loses.",
    "family": "At a round's end, unless the game is heroic, each family gives its bonus: `heal` heals a samurai at "
    "random, `barricade` mends one, and `intruders` discards them all (by the rulebook, one).",
    "barricades": "They shield the farms: when a barricade should fall and none stands, a farm is lost.",
    "farms": "With none left, the team loses.",
    "raiders": "The stack that the samurai fight. The round ends when it is empty.",
    "discards": "Raiders that are out of this round.",
    "token": "A samurai who holds another's token has that one's talent too, for one turn.",
    "wounded": "A second wound turns a samurai into his animal, and a fourth loses the game.",
    "intruders": "Raiders that slipped by unfought. At a round's end, those with flames each cost a barricade.",
    "stack": "`raiders 11 (1: [4 hat])` is a stack of 11, whose first from the top is known.",
    "flames": "At a round's end, each intruder with flames costs a barricade, or a farm if there is none.",
    "animal": "A second wound turns a samurai into his animal: a higher Kiai value and a stronger power. "
    "A fourth loses the game.",
    "heihachi": "Talent: hand an even card to a neighbour. Kiai power: add a barricade; "
    "as an animal, also heal a wound.",
    "daisuke": "Talent: hand an odd card to a neighbour. Kiai power: lift a line's last card and give it to anyone; "
    "as an animal, up to two.",
    "gorobei": "Talent: ignore an even card's penalties. Kiai power: discard 2 raiders; as an animal, 3.",
    "kanbei": "Talent: ignore an odd card's penalties. Kiai power: discard 2 intruders; as an animal, 3.",
    "kyuzo": "Talent: discard a card whose value is already in his line. Kiai power: lend anyone's token to "
    "another samurai; as an animal, also add a barricade.",
    "kikuchiyo": "Talent: fight twice in a turn. Kiai power: strike (discard) a line's last card; "
    "as an animal, up to two.",
    "katsushiro": "Talent: redraw, putting the drawn card under the stack. Kiai power: reveal the top 2 raiders and "
    "order them, by sinking one at a time; as an animal, 3.",
    "penalty": "The last card of a line hits its samurai at the start of each of his turns.",
    **{
        name: f"A penalty, on the samurai whose line it ends: {effect}."
        for name, effect in PENALTY_EFFECTS.items()
    },
}
