use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use super::all_grants_but;
use crate::lab::on_every_kernel;

#[test]
fn tcp_and_udp_need_network() {
    on_every_kernel(|lab| {
        lab.build_probe();
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let lines = [
            format!("./probe tcp {}", tcp.local_addr().unwrap().port()),
            format!("./probe udp {}", udp.local_addr().unwrap().port()),
        ];
        for line in &lines {
            lab.cannot(&[], line);
            lab.cannot(&all_grants_but("network"), line);
        }
        tcp.set_nonblocking(true).unwrap();
        assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

        for line in &lines {
            lab.can(&["network"], line);
        }
        tcp.set_nonblocking(false).unwrap();
        tcp.accept().unwrap();
        assert_eq!(udp.recv(&mut [0; 8]).unwrap(), 1);
    });
}

#[test]
fn unix_sockets_are_closed_even_with_network() {
    on_every_kernel(|lab| {
        lab.build_probe();
        lab.outside("mkdir run");
        let name = lab.world.root.path().to_str().unwrap();
        let _stream = UnixListener::bind(lab.world.project.join("run/stream")).unwrap();
        let _datagram = UnixDatagram::bind(lab.world.project.join("run/datagram")).unwrap();
        let _abstract =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        for line in [
            "./probe unix run/stream",
            "./probe pair-datagram run/datagram",
            &format!("./probe unix @{name}"),
        ] {
            lab.cannot(&[], line);
            lab.cannot(&all_grants_but("desktop"), line);
            lab.can(&["unsandboxed"], line);
        }
        lab.can(&[], "./probe pair");
    });
}
