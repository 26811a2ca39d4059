//! Gamepads and OSC, as turns of the wheels.

use std::net::{SocketAddr, UdpSocket};

use gilrs::{Axis, Button, EventType, Gilrs};
use glam::{Quat, Vec3, Vec4};
use rosc::OscMessage;
use walla_anim::Rigid;
use walla_base::Result;
use walla_formats::osc;

const WHEELS: [&str; 4] = ["pan", "tilt", "roll", "zoom"];
/// Beside those, with the way that each turns its wheel.
const STICKS: [(Axis, f32); 4] =
    [(Axis::LeftStickX, -1.0), (Axis::LeftStickY, 1.0), (Axis::RightStickX, -1.0), (Axis::RightStickY, 1.0)];
/// Turns a second of a wheel whose stick is right over.
const STICK_RATE: f32 = 2.0;
/// No more packets than this are read for one picture, so that a flood cannot hold the window.
const MOST_PACKETS: usize = 4096;

/// What an operator did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    /// Of the pan, tilt, roll and zoom wheels.
    Turns(Vec4),
    /// Of a tracked camera, in metres with Y up.
    Pose(Rigid),
    Record,
    Stop,
    RecordOrStop,
    Centre,
}

pub struct Osc {
    socket: UdpSocket,
    /// Where each wheel last said that it was.
    places: [Option<f32>; 4],
    /// Turns a second.
    rates: Vec4,
}

impl Osc {
    /// `typed` is `PORT` or `HOST:PORT`.
    pub fn bind(typed: &str) -> Result<Self> {
        Ok(Self { socket: osc::listen(typed, |own| own.set_nonblocking(true))?, places: [None; 4], rates: Vec4::ZERO })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.socket.local_addr().ok()
    }

    /// Whatever is not understood is passed over.
    fn hear(&mut self, OscMessage { addr, args }: OscMessage) -> Option<Signal> {
        let numbers = args.iter().map(osc::number).collect::<Option<Vec<_>>>()?;
        let wheel = |name: &str| WHEELS.iter().position(|own| *own == name);
        match (addr.strip_prefix("/walla/")?, &numbers[..]) {
            // A button sends 0 as it is let go.
            ("record" | "stop" | "centre", [0.0]) => None,
            ("record", _) => Some(Signal::Record),
            ("stop", _) => Some(Signal::Stop),
            ("centre", _) => Some(Signal::Centre),
            ("pose", &[x, y, z, i, j, k, w]) => {
                let rotation = Quat::from_vec4(Vec4::new(i, j, k, w).try_normalize()?);
                Some(Signal::Pose(Rigid { rotation, translation: Vec3::new(x, y, z) }))
            }
            (name, &[rate]) if name.ends_with("/rate") => {
                self.rates[wheel(name.strip_suffix("/rate")?)?] = rate;
                None
            }
            (name, &[place]) => {
                let last = self.places[wheel(name)?].replace(place)?;
                Some(Signal::Turns(Vec4::AXES[wheel(name)?] * (place - last)))
            }
            _ => None,
        }
    }

    fn poll(&mut self, seconds: f32, signals: &mut Vec<Signal>) {
        signals.push(Signal::Turns(self.rates * seconds));
        let mut bytes = [0; osc::PACKET_BYTES];
        for _ in 0..MOST_PACKETS {
            let Ok(length) = self.socket.recv(&mut bytes) else { return };
            signals.extend(osc::messages(&bytes[..length]).filter_map(|message| self.hear(message)));
        }
    }
}

/// The turns that some sticks give in some seconds. Near its middle a stick is fine.
fn turns_of(stick: impl Fn(Axis) -> f32, seconds: f32) -> Vec4 {
    Vec4::from(STICKS.map(|(axis, way)| way * stick(axis) * stick(axis).abs())) * STICK_RATE * seconds
}

#[derive(Default)]
pub struct Devices {
    pub osc: Option<Osc>,
    /// They are looked for when the camera is first operated.
    gamepads: Option<Option<Gilrs>>,
}

impl Devices {
    pub fn find_gamepads(&mut self) {
        self.gamepads.get_or_insert_with(|| Gilrs::new().ok());
    }

    /// The name of the gamepad that is used.
    pub fn gamepad(&self) -> Option<String> {
        self.gamepads.as_ref()?.as_ref()?.gamepads().next().map(|own| own.1.name().to_owned())
    }

    /// What has come in some seconds.
    pub fn poll(&mut self, seconds: f32) -> Vec<Signal> {
        let mut signals = Vec::new();
        self.osc.iter_mut().for_each(|osc| osc.poll(seconds, &mut signals));
        if let Some(Some(all)) = &mut self.gamepads {
            signals.extend(std::iter::from_fn(|| all.next_event()).filter_map(|event| match event.event {
                EventType::ButtonPressed(Button::South, _) => Some(Signal::RecordOrStop),
                EventType::ButtonPressed(Button::North, _) => Some(Signal::Centre),
                _ => None,
            }));
            signals
                .extend(all.gamepads().next().map(|(_, pad)| Signal::Turns(turns_of(|axis| pad.value(axis), seconds))));
        }
        signals
    }
}

#[cfg(test)]
mod tests {
    use rosc::OscType;

    use super::*;

    #[test]
    fn a_stick_to_the_right_pans_right_and_half_of_its_way_is_a_quarter_of_its_speed() {
        let stick = |axis| if axis == Axis::LeftStickX { 0.5 } else { f32::from(axis == Axis::RightStickY) };
        assert_eq!(turns_of(stick, 0.5), Vec4::new(-0.25, 0.0, 0.0, 1.0));
    }

    #[test]
    fn a_wheel_counts_from_its_first_message_and_nonsense_moves_nothing() {
        let mut osc = Osc::bind("0").unwrap();
        assert!(osc.address().unwrap().ip().is_loopback());
        let mut hear = |addr: &str, args: &[OscType]| osc.hear(OscMessage { addr: addr.into(), args: args.into() });
        assert_eq!(hear("/walla/tilt", &[OscType::Int(700)]), None);
        for bad in [&[f32::NAN.into()][..], &[1e30f32.into()], &["up".into()], &[]] {
            assert_eq!(hear("/walla/tilt", bad), None);
        }
        assert_eq!([hear("/walla/pose", &vec![0f32.into(); 7]), hear("/walla/record", &[0f32.into()])], [None; 2]);
        assert_eq!(hear("/walla/tilt", &[OscType::Double(700.5)]), Some(Signal::Turns(Vec4::Y * 0.5)));
    }
}
