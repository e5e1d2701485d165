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
