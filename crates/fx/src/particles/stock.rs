//! The effects that come with Walla.

use glam::Vec3;
use walla_base::{Keyed, Random, Spread};
use walla_geom::linear_from_srgb;
use walla_render::Outline;

use super::{Appearance, Emitter, Formula, Rig, Timing, Tumble};

fn formula(text: &str) -> Formula {
    Formula::parse(text, 1.0).expect("the stock's expressions are sound")
}

fn colors(all: &[u32]) -> Vec<Vec3> {
    all.iter()
        .map(|hex| Vec3::from([16, 8, 0].map(|shift| linear_from_srgb((hex >> shift & 255) as f32 / 255.0))))
        .collect()
}

/// Its births a second, its life, its speed, the degrees of its cone and its radius.
fn emitter(rate: f32, life: [f64; 2], speed: [f64; 2], cone: f32, radius: f32) -> Emitter {
    Emitter {
        position: Keyed::constant(Vec3::ZERO),
        extent: Vec3::splat(radius),
        rate: Keyed::constant(rate),
        during: [f64::MIN, f64::MAX],
        pulse: None,
        life: Spread { low: life[0], high: life[1] },
        direction: Vec3::Y,
        cone: cone.to_radians(),
        speed: Spread { low: speed[0], high: speed[1] },
        inherit: 1.0,
        drag: 1.5,
        weight: -0.12,
        billows: 12.0,
        turbulence: [0.7, 2.5],
        forces: Vec::new(),
        bounce: None,
        timing: Timing::default(),
        random: Random::default(),
    }
}

fn appearance(outline: Outline, [size, opacity]: [&str; 2], ramp: &[u32]) -> Appearance {
    Appearance {
        outline,
        image: None,
        size: formula(size),
        opacity: formula(opacity),
        ramp: colors(ramp),
        shade: formula("life"),
        glow: formula("0"),
        glow_ramp: colors(&[0xffe0a0, 0xff8020, 0xc02008]),
        angle: formula("360 * random + 50 * (other - 0.5) * age"),
        cell: None,
        shadow: f32::from(matches!(outline, Outline::Puff | Outline::Fireball)),
        wakes: f32::from(outline == Outline::Puff),
        tumble: None,
    }
}

/// Each by its name. The first is what an effect starts from if it names none.
pub fn stock_rigs() -> Vec<(&'static str, Rig)> {
    let fading = |most: &str| format!("{most} * min(1, 12 * age) * min(1, 0.1 + 2.5 * life) * (1 - life) * (1 - life)");
    let smoke = |size, most, ramp| appearance(Outline::Puff, [size, &fading(most)], ramp);
    let falling = |own: Emitter, drag, bounce| Emitter {
        weight: 1.0,
        drag,
        bounce: Some(bounce),
        turbulence: [0.0, 1.0],
        billows: 0.0,
        ..own
    };
    let all = [
        (
            "smoke",
            emitter(2000.0, [3.0, 5.0], [0.5, 1.2], 20.0, 0.15),
            smoke("0.16 + 0.14 * age", "0.5", &[0x909090, 0xb0b0b0]),
        ),
        (
            "smoke_stack",
            Emitter {
                pulse: Some([0.36, 0.6]),
                turbulence: [1.1, 3.5],
                ..emitter(3000.0, [3.5, 6.0], [3.5, 7.0], 14.0, 0.16)
            },
            smoke("0.25 + 0.42 * sqrt(age) + 0.04 * age", "0.8", &[0xb8b4b0, 0xf0f0f0, 0xf8f8f8]),
        ),
        (
            "steam_vent",
            Emitter {
                drag: 3.0,
                billows: 24.0,
                turbulence: [0.6, 1.2],
                ..emitter(900.0, [0.8, 1.8], [3.0, 6.0], 10.0, 0.03)
            },
            smoke("0.08 + 0.55 * age", "0.4", &[0xfafafa]),
        ),
        (
            "breath",
            Emitter {
                position: Keyed::constant(Vec3::new(0.0, 0.0, 0.13)),
                direction: Vec3::new(0.0, -0.3, 1.0).normalize(),
                pulse: Some([2.8, 0.35]),
                drag: 3.0,
                weight: -0.03,
                turbulence: [0.15, 0.4],
                ..emitter(36.0, [0.8, 1.5], [0.5, 1.1], 16.0, 0.008)
            },
            Appearance { shadow: 0.0, wakes: 0.0, ..smoke("0.04 + 0.2 * age", "0.2", &[0xfafafa]) },
        ),
        (
            "dust",
            Emitter {
                inherit: 0.25,
                drag: 3.0,
                weight: -0.05,
                turbulence: [0.35, 1.5],
                ..emitter(250.0, [1.5, 3.0], [0.5, 1.8], 60.0, 0.06)
            },
            smoke("0.2 + 0.8 * sqrt(age)", "0.7", &[0xc0a884]),
        ),
        (
            "clods",
            Emitter { inherit: 0.45, ..falling(emitter(200.0, [0.9, 0.9], [0.3, 1.3], 40.0, 0.04), 0.8, 0.0) },
            appearance(Outline::Glow, ["0.008 + 0.035 * random * random * random", "1 - settled"], &[0x584430]),
        ),
        (
            "sparks",
            falling(emitter(500.0, [0.4, 1.3], [2.0, 7.0], 35.0, 0.02), 0.6, 0.35),
            Appearance {
                glow: formula("90 * (1 - life) * (0.3 + random)"),
                ..appearance(Outline::Glow, ["0.012", "0"], &[0])
            },
        ),
        (
            "ice_shards",
            falling(emitter(250.0, [2.0, 3.0], [1.5, 5.0], 40.0, 0.1), 0.4, 0.3),
            Appearance {
                tumble: Some(Tumble { pace: 3.0, sway: 0.0 }),
                cell: Some(formula("4")),
                shade: formula("random"),
                angle: formula("360 * other"),
                ..appearance(
                    Outline::Shapes,
                    ["0.015 + 0.07 * other * other", "0.85 * min(1, 6 - 6 * life)"],
                    &[0xffffff, 0xd8ecff, 0xb0d8f8],
                )
            },
        ),
        (
            "fireball",
            Emitter {
                weight: -0.5,
                drag: 2.2,
                turbulence: [1.5, 4.0],
                billows: 0.0,
                ..emitter(160.0, [1.6, 2.8], [2.0, 7.0], 75.0, 0.3)
            },
            Appearance {
                glow: formula("14 * max(0, 1 - 2.2 * life) * max(0, 1 - 2.2 * life)"),
                angle: formula("0"),
                ..appearance(
                    Outline::Fireball,
                    ["0.6 + 1.3 * sqrt(age)", "min(1, 2.5 - 2.5 * life) * min(1, 2.5 - 2.5 * life)"],
                    &[0x282420, 0x585450],
                )
            },
        ),
        (
            "aurora",
            Emitter {
                extent: Vec3::new(900.0, 10.0, 12.0),
                weight: 0.0,
                drag: 2.0,
                turbulence: [22.0, 900.0],
                billows: 0.0,
                ..emitter(260.0, [6.0, 10.0], [0.0, 0.0], 0.0, 0.0)
            },
            Appearance {
                glow: formula("0.012 * sin(180 * life)"),
                glow_ramp: colors(&[0x30ff90, 0x40ffb0, 0x30d0a0, 0x9050e0]),
                angle: formula("0"),
                ..appearance(Outline::Ray, ["150 + 130 * random", "0"], &[0])
            },
        ),
        (
            "confetti",
            Emitter {
                weight: 0.5,
                turbulence: [0.6, 4.0],
                ..falling(emitter(1500.0, [30.0, 30.0], [0.5, 3.0], 90.0, 1.0), 5.0, 0.0)
            },
            Appearance {
                wakes: 1.0,
                tumble: Some(Tumble { pace: 2.0, sway: 0.12 }),
                shade: formula("random"),
                angle: formula("360 * other"),
                ..appearance(
                    Outline::Shapes,
                    ["0.05", "min(1, 20 - 20 * life)"],
                    &[0xf03040, 0xffc820, 0x30a8f0, 0x40c860, 0xf070c0, 0xffffff],
                )
            },
        ),
    ];
    all.into_iter().map(|(name, emitter, appearance)| (name, Rig { emitter, appearance })).collect()
}
