use std::collections::BTreeSet;

use headward::engine::types::{ClosureError, Hierarchy, NameTable, TypeId};
use proptest::prelude::*;

use crate::common::create_seeded_config;

fn build_hierarchy(parents: &[Vec<u32>]) -> Result<Hierarchy, ClosureError> {
    let mut names = NameTable::default();
    (0..parents.len()).for_each(|index| _ = names.intern(&format!("t{index}")));
    Hierarchy::new(&names, parents, 0)
}

fn generate_parent_lists() -> impl Strategy<Value = Vec<Vec<u32>>> {
    prop::collection::vec(prop::collection::vec(any::<u32>(), 1..4), 1..90).prop_map(
        |random_values| {
            let parents = random_values.iter().zip(1..).map(|(random_values, index)| {
                random_values.iter().map(|value| value % index).collect()
            });
            [Vec::new()].into_iter().chain(parents).collect()
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn glbs_are_intersections_of_the_declared_subtypes(parents in generate_parent_lists()) {
        let hierarchy = build_hierarchy(&parents).unwrap();
        let mut subtypes: Vec<BTreeSet<usize>> = (0..parents.len()).map(|type_index| [type_index].into()).collect();
        for type_index in (0..parents.len()).rev() {
            let descendants = subtypes[type_index].clone();
            parents[type_index].iter().for_each(|&parent| subtypes[parent as usize].extend(&descendants));
        }
        let ids: Vec<TypeId> = (0..parents.len()).map(|type_index| hierarchy.find_type(&format!("t{type_index}")).unwrap()).collect();
        let extension = |type_id| (0..ids.len()).filter(|&declared_index| hierarchy.subsumes(type_id, ids[declared_index])).collect();
        let extensions: Vec<BTreeSet<usize>> = hierarchy.types().map(extension).collect();
        for (declared, id) in ids.iter().enumerate() {
            prop_assert_eq!(&extensions[id.index()], &subtypes[declared]);
        }
        for left in hierarchy.types() {
            for right in hierarchy.types().step_by(3) {
                let (left_set, right_set) = (&extensions[left.index()], &extensions[right.index()]);
                let glb = hierarchy.glb(left, right).map(|glb| extensions[glb.index()].clone());
                prop_assert_eq!(glb.unwrap_or_default(), left_set & right_set);
                let lub = hierarchy.lub(left, right);
                prop_assert!(hierarchy.subsumes(lub, left) && hierarchy.subsumes(lub, right));
                prop_assert!(!hierarchy.children(lub).any(|child| hierarchy.subsumes(child, left) && hierarchy.subsumes(child, right)));
            }
        }
    }
}

#[test]
fn a_glb_type_is_generated_for_two_common_subtypes() {
    let hierarchy = build_hierarchy(&[vec![], vec![0], vec![0], vec![1, 2], vec![1, 2]]).unwrap();
    let [left, right, subtype] = ["t1", "t2", "t3"].map(|name| hierarchy.find_type(name).unwrap());
    let glb = hierarchy.glb(left, right).unwrap();
    assert!(hierarchy.is_generated(glb));
    assert_eq!(hierarchy.parents(subtype), [glb]);
    assert_eq!(hierarchy.type_count(), 6);
}

#[test]
fn a_cycle_is_rejected_with_its_members() {
    let Err(ClosureError::Cycle(mut members)) =
        build_hierarchy(&[vec![], vec![0, 3], vec![1], vec![2], vec![3]])
    else {
        panic!("expected a cycle error");
    };
    members.sort();
    assert_eq!(members, [1, 2, 3]);
}
