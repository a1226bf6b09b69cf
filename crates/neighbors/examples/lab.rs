#![allow(warnings, clippy::all)]
use hashmesh_memory::HostBuffer;
use hashmesh_mesh::*;
use hashmesh_neighbors::*;
use std::time::Instant;
fn med(mut v: Vec<f64>) -> f64 {
    v.sort_by(f64::total_cmp);
    v[v.len() / 2]
}
fn run<const D: usize>(name: &str, m: Mesh<D>) {
    let v = m.view();
    let n = v.len() as f64;
    for method in std::env::var("M").unwrap_or("auto".into()).split(',') {
        print!("{name:10}{method:6}");
        let reps: usize =
            std::env::var("REPS").map_or((3e7 / n) as usize | 1, |s| s.parse().unwrap());
        let time = |reps: usize, f: &mut dyn FnMut()| {
            med((0..reps)
                .map(|_| {
                    let t = Instant::now();
                    f();
                    t.elapsed().as_secs_f64() * 1e9 / n
                })
                .collect())
        };
        for t in std::env::var("T").unwrap_or("1,2".into()).split(',') {
            rayon::ThreadPoolBuilder::new().num_threads(t.parse().unwrap()).build().unwrap().install(|| {
        let mut out = HostBuffer::<u32>::zeroed(v.len()*2*D).unwrap();
        if method=="more" { let mut s=Scratch::default(); let c=Index::new(v,&mut s).unwrap().mesh(); let mut a=Adjacency::default();
            let adj=time(5,&mut || Index::of_checked(c,&mut s).unwrap().adjacency_into(Contact::Faces,&mut a).unwrap());
            let cor=time(3,&mut || Index::of_checked(c,&mut s).unwrap().adjacency_into(Contact::Corners,&mut a).unwrap());
            let cold=time(3,&mut || {Index::of_checked(c,&mut Scratch::default()).unwrap().adjacency(Contact::Faces).unwrap();});
            let mut i=Index::of_checked(c,&mut s).unwrap();
            let fl=time(3,&mut || {i.face_list().unwrap();}); let rp=time(3,&mut || {i.report();});
            let p: Vec<_> = v.cells().map(|c| c.coords.map(|x| x<<(v.max_level()-c.level))).collect(); let lo=time(3,&mut || i.locate(&p,&mut out[..p.len()]).unwrap());
            print!(" | adj {adj:.1} cold {cold:.1} corn {cor:.0} faces {fl:.1} rep {rp:.1} loc {lo:.1}"); return }
        if method=="floor" { print!(" | {:.2}", time(reps,&mut || floor(v,&mut out).unwrap())); return }
        let mk = || Finder::new(&method.parse().unwrap(), Options::default()).unwrap();
        let mut f = mk(); let c = f.check(v).unwrap(); let mut ps=vec![];
        let all = time(reps,&mut || ps.push(f.find(&c,&mut out).unwrap()));
        let ph = |g: fn(&Profile)->std::time::Duration| med(ps.iter().map(|p| g(p).as_secs_f64()*1e9/n).collect());
        print!(" | {all:5.2} = {:4.2}+{:5.2}+{:5.2}", ph(|p|p.clear), ph(|p|p.write), ph(|p|p.read));
        if std::env::var("REPS").is_err() {
        let k = time(3,&mut || {f.check(v).unwrap();});
        let cold = time(3,&mut || {mk().find(&c,&mut HostBuffer::<u32>::zeroed(v.len()*2*D).unwrap()).unwrap();});
        print!(" chk {k:5.2} cold {cold:5.1}"); }
        if t=="1" {print!(" {:04x} {:.0}B", out.iter().fold(0u32,|h,&x| h.wrapping_mul(31).wrapping_add(x))>>16, ps[0].scratch_bytes as f64/n);}
    });
        }
        println!();
    }
}
fn main() {
    for name in std::env::args().skip(1) {
        match files::read(format!("/tmp/m/{name}.npy"), &Default::default()).unwrap() {
            AnyMesh::Two(m) => run(&name, m),
            AnyMesh::Three(m) => run(&name, m),
        }
    }
}
