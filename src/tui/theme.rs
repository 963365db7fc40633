//! Dark, light and monochrome. Every style with a colour sets foreground and background together.

use ratatui::style::{Color, Modifier, Style};
use std::env;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ThemeChoice {
    /// By the terminal's background, or `mono` with NO_COLOR
    #[default]
    Auto,
    Dark,
    Light,
    Mono,
}

impl ThemeChoice {
    /// Settles `Auto` where the environment decides it. Otherwise the terminal must be asked.
    pub fn by_environment(self) -> ThemeChoice {
        let background = env::var("COLORFGBG").ok().and_then(|colours| colours.rsplit(';').next()?.parse::<u8>().ok());
        match (self, background) {
            (ThemeChoice::Auto, _) if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) => {
                ThemeChoice::Mono
            }
            (ThemeChoice::Auto, Some(7 | 15)) => ThemeChoice::Light,
            _ => self,
        }
    }

    pub fn next(self) -> ThemeChoice {
        match self {
            ThemeChoice::Auto | ThemeChoice::Dark => ThemeChoice::Light,
            ThemeChoice::Light => ThemeChoice::Mono,
            ThemeChoice::Mono => ThemeChoice::Dark,
        }
    }
}

/// A colour in 24 bits, and its stand-in among the 256.
pub type Ink = (u32, u8);

struct Palette {
    paper: Ink,
    raised: Ink,
    text: Ink,
    strong: Ink,
    quiet: Ink,
    border: Ink,
    accent: Ink,
    next: Ink,
    good: Ink,
    bad: Ink,
    tints: [Ink; 6],
    trained: [Ink; 2],
    masked: [Ink; 2],
}

const DARK: Palette = Palette {
    paper: (0x14161F, 233),
    raised: (0x2A3049, 237),
    text: (0xCDD3E6, 252),
    strong: (0xF5F7FF, 231),
    quiet: (0x8189A6, 245),
    border: (0x3A4160, 239),
    accent: (0x82AAFF, 111),
    next: (0xF5C451, 221),
    good: (0x7EE0A0, 114),
    bad: (0xFF7B8F, 204),
    tints: [(0x2F4B87, 25), (0x7A5220, 94), (0x1D625E, 23), (0x793557, 89), (0x44632A, 58), (0x573D8A, 54)],
    trained: [(0x1C4F38, 22), (0x2A6E4D, 29)],
    masked: [(0x20243A, 235), (0x30364F, 237)],
};

const LIGHT: Palette = Palette {
    paper: (0xFBFAF7, 231),
    raised: (0xE2E6F3, 254),
    text: (0x2C3145, 236),
    strong: (0x10131F, 16),
    quiet: (0x666D86, 242),
    border: (0xBFC4D6, 250),
    accent: (0x2457C9, 26),
    next: (0xA35C00, 130),
    good: (0x16773D, 28),
    bad: (0xC2233F, 160),
    tints: [(0xC5DAFF, 153), (0xFFDFA8, 223), (0xB5EBE0, 158), (0xFFCBDF, 218), (0xD3EDAE, 193), (0xDFCFFF, 183)],
    trained: [(0xCDEED6, 194), (0xA5DCB6, 151)],
    masked: [(0xEFF0F6, 255), (0xDDE0EB, 253)],
};

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub choice: ThemeChoice,
    has_true_colour: bool,
    pub text: Style,
    pub strong: Style,
    /// Labels, ids and other things that should recede.
    pub quiet: Style,
    pub border: Style,
    /// Focus, keys and progress.
    pub accent: Style,
    /// What is about to happen.
    pub next: Style,
    /// What was just made.
    pub good: Style,
    /// What was cancelled, dropped or refused.
    pub bad: Style,
    /// The selected row of a list.
    pub selected_row: Style,
    /// The selected token, or the current tab.
    pub selected: Style,
    /// A token that has no id, or comes from a template.
    pub neutral: Style,
    tints: [Style; 6],
    /// For tokens that are masked, and for those in the loss.
    loss_tints: [[Style; 2]; 2],
}

impl Theme {
    pub fn new(choice: ThemeChoice) -> Theme {
        let has_true_colour =
            cfg!(windows) || env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
        Theme::at_depth(choice, has_true_colour)
    }

    pub fn at_depth(choice: ThemeChoice, has_true_colour: bool) -> Theme {
        let plain = Style::new();
        let bold = Style::new().bold();
        let reversed = Style::new().reversed();
        let mono = Theme {
            choice,
            has_true_colour,
            text: plain,
            strong: bold,
            quiet: plain,
            border: plain,
            accent: bold,
            next: bold,
            good: bold,
            bad: bold,
            selected_row: reversed,
            selected: bold.underlined(),
            neutral: plain,
            tints: std::array::from_fn(|index| if index % 2 == 0 { reversed } else { plain }),
            loss_tints: [[reversed, plain], [reversed.bold(), bold]],
        };
        let palette = match choice {
            ThemeChoice::Mono => return mono,
            ThemeChoice::Light => LIGHT,
            ThemeChoice::Auto | ThemeChoice::Dark => DARK,
        };
        let on_paper = |ink| mono.style(ink, palette.paper);
        Theme {
            text: on_paper(palette.text),
            strong: on_paper(palette.strong).bold(),
            quiet: on_paper(palette.quiet),
            border: on_paper(palette.border),
            accent: on_paper(palette.accent),
            next: on_paper(palette.next),
            good: on_paper(palette.good),
            bad: on_paper(palette.bad),
            selected_row: mono.style(palette.strong, palette.raised),
            selected: mono.style(palette.paper, palette.accent).bold(),
            neutral: mono.style(palette.text, palette.raised),
            tints: palette.tints.map(|tint| mono.style(palette.strong, tint)),
            loss_tints: [
                palette.masked.map(|tint| mono.style(palette.text, tint)),
                palette.trained.map(|tint| mono.style(palette.strong, tint)),
            ],
            ..mono
        }
    }

    /// One ink on another.
    pub fn style(&self, foreground: Ink, background: Ink) -> Style {
        let colour =
            |(rgb, index): Ink| if self.has_true_colour { Color::from_u32(rgb) } else { Color::Indexed(index) };
        Style::new().fg(colour(foreground)).bg(colour(background))
    }

    pub fn is_mono(&self) -> bool {
        self.choice == ThemeChoice::Mono
    }

    /// The style of the token at `index` in running text. Neighbours differ, also without colour.
    pub fn tint(&self, index: usize) -> Style {
        self.tints[index % self.tints.len()]
    }

    /// The same where the colour says whether it is in the loss.
    pub fn loss_tint(&self, index: usize, is_trained: bool) -> Style {
        self.loss_tints[usize::from(is_trained)][index % 2]
    }

    /// A background for a change in cost: green for less, and orange or red for more.
    pub fn heat(&self, change: f64) -> Style {
        match change {
            _ if self.is_mono() => {
                if change.abs() < 0.2 {
                    self.text
                } else {
                    self.strong
                }
            }
            ..-0.2 => self.loss_tints[1][1],
            ..-0.02 => self.loss_tints[1][0],
            ..0.02 => self.neutral,
            ..0.2 => self.tints[1],
            _ => self.tints[3],
        }
    }

    /// The tint of a token that stands apart from its neighbours.
    pub fn chip(&self, index: usize) -> Style {
        self.tint(if self.is_mono() { 0 } else { index })
    }

    /// `style`'s foreground as a background, for the one thing that must stand out.
    pub fn filled(&self, style: Style) -> Style {
        match (style.fg, style.bg) {
            (Some(foreground), Some(background)) => Style::new().fg(background).bg(foreground).bold(),
            _ => style.reversed().bold(),
        }
    }

    /// `style` on the background of `row`.
    pub fn within(&self, row: Style, style: Style) -> Style {
        Style { bg: row.bg.or(style.bg), ..style }.add_modifier(row.add_modifier & Modifier::REVERSED)
    }
}
